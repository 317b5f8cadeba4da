import type { Destination } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import type { Core, Job } from "@/lib/features/core";
import { isKnownUnready } from "@/lib/features/health";
import { noteAttempt } from "./destination";
import { send } from "./send";
import { hasBeatDue } from "./store";

async function beat(core: Core, destination: Destination): Promise<void> {
  const { id, nextBeatAt, beatEveryMs } = destination;
  // Taking the turn is a commit on the path that steps take, so a store that cannot record sends no beat.
  const { count } = await core.writer.write(({ db, now }) =>
    db.destination.updateMany({ where: { id, nextBeatAt }, data: { nextBeatAt: now + (beatEveryMs ?? 0) } }),
  );
  if (count === 0) return;
  const attempt = await send(core, destination, id);
  await core.writer.write(({ db, now }) => noteAttempt(db, id, attempt, now));
  core.touches += 1;
}

/** Never queued and never retried: a late beat would vouch for a time when Checksix was down. */
export const sendHeartbeats: Job = {
  name: "alerts-heartbeat",
  whenFailing: "Heartbeats are not being sent",
  screen: "/alerts/destinations",
  everyMs: SECOND_MS / 2,
  async run(core) {
    if (isKnownUnready(core) || !(await hasBeatDue(core.db, core.now()))) return;
    const due = await core.db.destination.findMany({ where: { nextBeatAt: { lte: core.now() } } });
    const beats = await Promise.allSettled(due.map((destination) => beat(core, destination)));
    for (const result of beats) if (result.status === "rejected") throw result.reason;
  },
};
