// Which cores are running, and which secrets each was given, so that a change of secret strands none.
import { hostname } from "node:os";
import { countEarlierCores } from "@/lib/base/db/earlier-cores";
import { writeSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { fromStored } from "@/lib/base/parse";
import { setupProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { fingerprintOf, type SecretSettings, secretsAtHand, usesSecretFile } from "@/lib/ledger/shared-secret";
import type { Tx } from "@/lib/ledger/transaction";

const PREFIX = "running-";
const ANNOUNCE_EVERY_MS = 15 * SECOND_MS;
const PRESUMED_GONE_MS = 60 * SECOND_MS;
/** A core that has not read its store for this long would only wait for it in vain. */
const CUT_OFF_MS = SECOND_MS;

interface Announcement {
  core: string;
  at: number;
  /** Of the secrets in its settings. None if it reads secret.key, where it would find a new one. */
  fingerprints: string[];
}

const presence: Service<{ name: string; announcedAtMs?: number }> = {
  create: () => ({ name: PREFIX + newId("core") }),
};

const ofCores = { where: { name: { startsWith: PREFIX } } };

async function announcements({ db, now }: Tx) {
  return (await db.setting.findMany(ofCores)).map(({ name, value }) => {
    const announcement = fromStored<Announcement>(value);
    return { name, ...announcement, isGone: now - announcement.at > PRESUMED_GONE_MS };
  });
}

export async function announceCore(core: Core): Promise<void> {
  const own = core.service(presence);
  if (own.announcedAtMs !== undefined && performance.now() - own.announcedAtMs < ANNOUNCE_EVERY_MS) return;
  await core.writer.write(async (tx) => {
    for (const { name, isGone } of await announcements(tx)) if (isGone) await writeSetting(tx.db, name, undefined);
    const announcement: Announcement = {
      core: `${hostname()} (process ${process.pid})`,
      at: tx.now,
      fingerprints: usesSecretFile(core.settings) ? [] : secretsAtHand(core.settings).map(fingerprintOf),
    };
    await writeSetting(tx.db, own.name, JSON.stringify(announcement));
  });
  own.announcedAtMs = performance.now();
}

/** If this cannot be done, the core is soon presumed gone. */
export async function withdrawCore(core: Core): Promise<void> {
  const { name, announcedAtMs } = core.service(presence);
  if (announcedAtMs === undefined || core.writer.failure || core.writer.headAgeMs > CUT_OFF_MS) return;
  await core.writer.write(({ db }) => writeSetting(db, name, undefined)).catch(() => {});
}

/** For a copy of a store, on which they are not running. */
export const forgetCores = (db: Db) => db.setting.deleteMany(ofCores);

/** Refuses while a core runs that could not follow to the secret of these settings. With none, while any runs. */
export async function requireCoresReady(tx: Tx, mend: string, next?: SecretSettings): Promise<void> {
  const follows = ({ fingerprints }: Announcement) =>
    next && (next.secret ? fingerprints.includes(fingerprintOf(next.secret)) : fingerprints.length === 0);
  const unready = (await announcements(tx))
    .filter((announcement) => !announcement.isGone && !follows(announcement))
    .map(({ core }) => core);
  const earlier = await countEarlierCores(tx.db);
  if (earlier > 0) unready.push(`${earlier} of an earlier version`);
  if (unready.length === 0) return;
  throw setupProblem(
    "cores_not_ready",
    `Nothing was changed, since it would strand these cores: ${unready.join(", ")}. ${mend} A core that was killed counts for ${PRESUMED_GONE_MS / SECOND_MS} seconds.`,
  );
}
