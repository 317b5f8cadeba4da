// What the emergency page does and says. It has to work while the store hangs or fails.
import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "@/lib/base/ids";
import { isProblem, type Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Actor } from "@/lib/ledger/leaf";
import { briefProgressOf } from "./fleet-status";
import { describeRelease, haltIdOf, haltOnce } from "./halt-once";
import type { NewHalt } from "./halts/start-halt";
import { killSwitch, notRecorded } from "./kill-switch";

/** The page comes up even when the store hangs. */
const MAX_READ_MS = 1500;
/** With no scripts the page cannot update, so it gives instances a moment to answer. */
const WAIT_FOR_ACKS_MS = 1000;
const ACK_POLL_MS = 50;

export const orNull = <Value>(read: () => Promise<Value>, withinMs = MAX_READ_MS): Promise<Value | null> =>
  Promise.race([Promise.resolve().then(read), sleep(withinMs, null, { ref: false })]).catch(() => null);

export const withCode = ({ message, code }: Problem): string => `${message} (${code})`;

/** Returns the id of a halt that is in force, whether or not the store has recorded it. */
export async function haltInEmergency(
  core: Core,
  actor: Actor,
  given: NewHalt & { requestId?: string },
): Promise<string> {
  const request = { ...given, requestId: given.requestId ?? newId("request") };
  try {
    const { id } = await haltOnce(core, actor, request);
    const deadline = performance.now() + WAIT_FOR_ACKS_MS;
    while (performance.now() < deadline && (await orNull(() => briefProgressOf(core.db, id)))?.waiting)
      await sleep(ACK_POLL_MS);
  } catch (error) {
    if (!isProblem(error) || error.code !== "halt_not_recorded") throw error;
  }
  return haltIdOf(request);
}

/** Read afresh for each page, since the page may be reloaded long after. */
export async function standingOfHalt(core: Core, id: string) {
  const isUnrecorded = core.service(killSwitch).unrecorded.some((halt) => halt.id === id);
  const found = await orNull(() => core.db.halt.findMany({ where: { id } }));
  const [recorded] = found ?? [];
  if (recorded) {
    const release = describeRelease(recorded);
    if (release) return { status: 200, failure: `The halt ${release}.` };
    return { status: 200, done: `The halt is in force, and recorded at entry ${recorded.seq}.` };
  }
  if (isUnrecorded) return { status: 503, failure: withCode(notRecorded(id)) };
  return found
    ? { status: 404, failure: "The store has no record of the halt, and this server does not hold it. Halt again." }
    : { status: 503, failure: "The store cannot be read, so this server cannot say whether the halt holds." };
}
