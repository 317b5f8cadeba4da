import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Job, Service } from "@/lib/features/core";
import { setLastUse } from "@/lib/features/fleet/store";
import type { Caller } from "./caller";
import { credentialsView, holderOf } from "./credentials-view";
import { hashSecret } from "./secrets";

const LAST_USE_PRECISION_MS = MINUTE_MS;

/** Noted in memory and saved by a job, so that authenticating never has to write. One entry for each credential. */
const lastUses: Service<Map<string, { at: number; saved: boolean }>> = { create: () => new Map() };

export async function authenticateSecret(core: Core, secret: string): Promise<Caller> {
  const [hash, now] = [hashSecret(secret), core.now()];
  let credentials = await core.writer.view(credentialsView);
  if (!credentials.byHash.has(hash)) {
    // Another writer may have created it a moment ago.
    await core.writer.catchUp();
    credentials = await core.writer.view(credentialsView);
  }
  const caller = holderOf(credentials, hash, now);
  const uses = core.service(lastUses);
  if (Math.abs(now - (uses.get(hash)?.at ?? 0)) >= LAST_USE_PRECISION_MS) uses.set(hash, { at: now, saved: false });
  return caller;
}

export const saveLastUses: Job = {
  name: "save-last-uses",
  whenFailing: "The last use of keys and tokens is out of date",
  everyMs: SECOND_MS,
  async run(core) {
    const unsaved = [...core.service(lastUses)].filter(([, use]) => !use.saved);
    if (unsaved.length === 0) return;
    // They are all of the last second, so one statement serves however many there are.
    const latest = unsaved.reduce((most, [, { at }]) => Math.max(most, at), 0);
    const hashes = unsaved.map(([hash]) => hash);
    await core.writer.write(({ db }) => setLastUse(db, hashes, latest));
    for (const [, use] of unsaved) use.saved = true;
  },
};
