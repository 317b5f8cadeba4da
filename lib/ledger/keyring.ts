// Credentials are sealed under the secret itself. All other keys derive from roots, which the store keeps sealed under
// it, so that the secret can change while digests and tokens that were made before stay good.
import { createHmac } from "node:crypto";
import { readSettingsTogether, writeSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { Problem } from "@/lib/base/problem";
import { sealText, unsealText } from "@/lib/base/sealing";
import { digestWith } from "./digest";
import {
  matchingSecret,
  recordSecret,
  SECRET_SETTING,
  type SecretSettings,
  secretRecordOf,
  secretsAtHand,
} from "./shared-secret";

const SETTING = "keys";

/** A root, and the position in the ledger from which it is the newest. Each rotation adds one. */
interface Era {
  from: number;
  root: string;
  /** The secret before it, until the rotation has sealed every held step anew. */
  replaced?: string;
}

export interface Ring {
  secret: string;
  eras: [Era, ...Era[]];
}

export interface Keys {
  /** A key for one purpose, the same on every core of this store, and before and after a rotation. */
  keyFor(purpose: string): Buffer;
  /** A key for what grants access: the one in force at a position in the ledger, or the newest that this core has. */
  accessKey(purpose: string, seq?: number): Buffer;
  /** Tells texts apart, and confirms no guess to anyone without the store's secret. */
  digest(purpose: string, text: string): string;
  digestKey(): string;
  /** False for an entry whose digest was made under a secret that has been lost. */
  knowsDigestAt(seq: number): boolean;
  /** Call it inside the transaction that stores the result, and list the place in lib/features/records/secret/sealed-values.ts. */
  seal(purpose: string, place: string, text: string): string;
  /** Undefined if it was changed, moved, or sealed under a secret that has been lost. */
  unseal(purpose: string, place: string, sealed: string): string | undefined;
  /** For a `Keyring` on another thread. */
  ring(): Ring;
}

export interface SealedValue {
  /** What to tell a person to enter again, if it is lost. */
  credential?: string;
  purpose: string;
  place: string;
  sealed: string;
  save(sealed: string): Promise<unknown>;
}

/** All that one feature keeps sealed. */
export type SealedValues = (db: Db) => AsyncIterable<SealedValue>;

export const deriveKey = (root: string, purpose: string): Buffer => createHmac("sha256", root).update(purpose).digest();

export const replacedSecrets = ({ eras }: Ring): string[] => eras.flatMap(({ replaced }) => replaced ?? []);

/** Undefined if none of the secrets is the store's. */
export async function readRing(db: Db, secrets: string[]): Promise<Ring | undefined> {
  // In one statement, since a rotation changes both.
  const [stored, sealed] = await readSettingsTogether(db, SECRET_SETTING, SETTING);
  const secret = stored && matchingSecret(secretRecordOf(stored), secrets);
  if (!secret) return undefined;
  // A store of release 0.1.0 derived every key from its secret.
  if (sealed === undefined) return { secret, eras: [{ from: 1, root: secret }] };
  const eras = unsealText(deriveKey(secret, SETTING), SETTING, sealed);
  return eras === undefined ? undefined : { secret, eras: fromStored(eras) };
}

export async function writeRing(db: Db, { secret, eras }: Ring): Promise<void> {
  await writeSetting(db, SETTING, sealText(deriveKey(secret, SETTING), SETTING, JSON.stringify(eras)));
  await recordSecret(db, secret);
}

/** One process's keys, which follow rotations. */
export class Keyring {
  #ring: Ring;
  #lagging = false;
  /** A row can be read a moment before, or long after, this core hears of a rotation. */
  readonly #secrets: Set<string>;
  readonly #lasting = new Map<string, Buffer>();

  constructor(
    ring: Ring,
    private readonly settings: SecretSettings,
  ) {
    this.#ring = ring;
    this.#secrets = new Set([ring.secret, ...secretsAtHand(settings)]);
  }

  /** A core that lacks the new secret goes on judging steps and halting, which need only the first root. */
  async refresh(db: Db): Promise<void> {
    const ring = await readRing(db, this.#allSecrets());
    if (ring?.eras[0].root !== this.#ring.eras[0].root) this.#lagging = true;
    // Of two reads that cross, the older must not win.
    else if (ring.eras.length > this.#ring.eras.length) this.#ring = ring;
  }

  /** The ring as it stands, for whatever must not be done with an old one. */
  current(): Ring {
    if (!this.#lagging) return this.#ring;
    const message = "The store's secret was changed, and this core lacks the new one. Restart it with that secret.";
    throw new Problem(503, "secret_changed", message, { layer: "store" });
  }

  keys(): Keys {
    const [first] = this.#ring.eras;
    const digestKey = deriveKey(first.root, "digests").toString("hex");
    return {
      keyFor: (purpose) => {
        const key = this.#lasting.get(purpose) ?? deriveKey(first.root, purpose);
        this.#lasting.set(purpose, key);
        return key;
      },
      accessKey: (purpose, seq) => {
        // People must be able to sign in and halt, even on a core that missed a rotation.
        const era =
          seq === undefined ? this.#ring.eras.at(-1) : this.current().eras.findLast(({ from }) => from <= seq);
        return deriveKey((era ?? first).root, purpose);
      },
      digest: (purpose, text) => digestWith(digestKey, purpose, text),
      digestKey: () => digestKey,
      knowsDigestAt: (seq) => seq >= first.from,
      seal: (purpose, place, text) => sealText(deriveKey(this.current().secret, purpose), place, text),
      ring: () => this.current(),
      unseal: (purpose, place, sealed) => {
        const open = (secret: string) => unsealText(deriveKey(secret, purpose), place, sealed);
        const text =
          open(this.#ring.secret) ??
          this.#allSecrets()
            .map(open)
            .find((each) => each !== undefined);
        // Another core may well open it, so this one must not call it lost.
        if (text === undefined) this.current();
        return text;
      },
    };
  }

  #allSecrets(): string[] {
    try {
      for (const secret of secretsAtHand(this.settings)) this.#secrets.add(secret);
    } catch {
      // This runs on the way to a halt. If the file had something that we need, `current` says so.
    }
    return [...this.#secrets, ...replacedSecrets(this.#ring)];
  }
}
