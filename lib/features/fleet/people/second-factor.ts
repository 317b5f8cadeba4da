// A second factor for passwords: time-based codes from an authenticator app (RFC 6238), and recovery codes for when the
// phone is lost.
import { randomBytes } from "node:crypto";
import { TOTP } from "otpauth";
import { z } from "zod";
import type { SecondFactor } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { conflict, Problem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { SealedValues } from "@/lib/ledger/keyring";
import type { Actor } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { signInAttempts } from "./attempts";
import { hashSecret } from "./secrets";

const PURPOSE = "second-factors";
const RECOVERY_CODES = 10;
/** Too many bits to guess from a stolen hash, so a fast hash is enough. */
const RECOVERY_CODE_BYTES = 10;
const PERIOD_MS = 30 * SECOND_MS;

/** People copy codes with the spaces and dashes that make them readable. */
const plain = (code: string): string => code.replaceAll(/[\s-]/g, "").toLowerCase();

export const codeField = z.string().max(100).describe("From the authenticator app, or a recovery code.");

/** Not a 401, which to someone who is signed in would say that their sign-in is over. */
const wrongCode = (message = "The code is wrong.") => new Problem(403, "wrong_code", message, { path: "code" });

export function newCodeSecret(label: string) {
  const totp = new TOTP({ issuer: "Checksix", label });
  return { secret: totp.secret.base32, uri: totp.toString() };
}

/** The 30-second period that the code is from, if that is this one or a neighbour. */
function periodOf(secret: string, code: string, now: number): number | undefined {
  if (!/^\d{6}$/.test(code)) return undefined;
  const drift = new TOTP({ secret }).validate({ token: code, timestamp: now, window: 1 });
  return drift === null ? undefined : Math.floor(now / PERIOD_MS) + drift;
}

/** Returns the recovery codes, which are never shown again. The code proves that the app has the secret. */
export async function addSecondFactor(core: Core, tx: Tx, person: string, secret: string, code: string) {
  if (await tx.db.secondFactor.findUnique({ where: { person } }))
    throw conflict("second_factor_exists", "You have a second factor already. Remove it first.");
  const usedPeriod = periodOf(secret, plain(code), tx.now);
  if (usedPeriod === undefined) throw wrongCode("The code is wrong. Check that the phone's clock is right.");
  const codes = Array.from({ length: RECOVERY_CODES }, () => randomBytes(RECOVERY_CODE_BYTES).toString("hex"));
  const [sealed, recoveryHashes] = [core.seal(PURPOSE, person, secret), JSON.stringify(codes.map(hashSecret))];
  await tx.db.secondFactor.create({ data: { person, sealed, usedPeriod, recoveryHashes } });
  tx.append({ kind: "person.second_factor_added", actor: `person:${person}`, facts: { person } });
  return codes.map((each) => each.replace(/.{5}(?!$)/g, "$&-"));
}

export async function removeSecondFactor(tx: Tx, actor: Actor, person: string): Promise<void> {
  const { count } = await tx.db.secondFactor.deleteMany({ where: { person } });
  if (count > 0) tx.append({ kind: "person.second_factor_removed", actor, facts: { person } });
}

export const recoveryHashesOf = ({ recoveryHashes }: SecondFactor): string[] => fromStored(recoveryHashes);

/** Uses a code up, and refuses one that was used. */
type SpendCode = (tx: Tx) => Promise<void>;

const usedCode = () => wrongCode("This code was used already. Give the next one.");

async function spendPeriod({ db }: Tx, person: string, usedPeriod: number): Promise<void> {
  const where = { person, usedPeriod: { lt: usedPeriod } };
  if ((await db.secondFactor.updateMany({ where, data: { usedPeriod } })).count === 0) throw usedCode();
}

async function spendRecoveryCode(tx: Tx, person: string, hash: string): Promise<void> {
  const factor = await tx.db.secondFactor.findUnique({ where: { person } });
  if (!factor || !recoveryHashesOf(factor).includes(hash)) throw usedCode();
  const left = recoveryHashesOf(factor).filter((each) => each !== hash);
  await tx.db.secondFactor.update({ where: { person }, data: { recoveryHashes: JSON.stringify(left) } });
  tx.append({ kind: "person.recovery_code_used", actor: `person:${person}`, facts: { person, left: left.length } });
}

/** For someone whose password was right. It writes nothing, and returns nothing if they have no second factor. */
export async function checkCode(core: Core, person: string, given = ""): Promise<SpendCode | undefined> {
  const factor = await core.db.secondFactor.findUnique({ where: { person } });
  if (!factor) return undefined;
  const code = plain(given);
  if (code === "")
    throw new Problem(403, "code_needed", "Give the code from your authenticator app, or a recovery code.");
  const succeeded = core.service(signInAttempts).beginCode(person);
  if (recoveryHashesOf(factor).includes(hashSecret(code))) {
    succeeded();
    return (tx) => spendRecoveryCode(tx, person, hashSecret(code));
  }
  const secret = core.unseal(PURPOSE, person, factor.sealed);
  if (secret === undefined) throw wrongCode("Your app's codes ended with the server's secret. Give a recovery code.");
  const period = periodOf(secret, code, core.now());
  if (period === undefined) throw wrongCode();
  // A code that was seen and used must not buy fresh guesses.
  if (period > factor.usedPeriod) succeeded();
  return (tx) => spendPeriod(tx, person, period);
}

export const sealedSecondFactors: SealedValues = async function* (db) {
  for (const { person, sealed } of await db.secondFactor.findMany()) {
    const save = (resealed: string) => db.secondFactor.update({ where: { person }, data: { sealed: resealed } });
    yield {
      credential: `the second factor of ${JSON.stringify(person)}`,
      purpose: PURPOSE,
      place: person,
      sealed,
      save,
    };
  }
};
