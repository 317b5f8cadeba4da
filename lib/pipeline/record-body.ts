import { resultOf } from "@/lib/base/result";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import readSteps from "./read-steps.worker";
import { recordStep } from "./record-step";
import type { SentStep } from "./sent-step";

/** For each agent, the latest body that is being read. */
const latestReadings: Service<Map<string, Promise<unknown>>> = { create: () => new Map() };

/** A body's run is unknown until it has been read, so no later one of that agent may go on before it. */
function readInOrder(core: Core, agent: string, body: Uint8Array): Promise<SentStep | SentStep[]> {
  const latest = core.service(latestReadings);
  // In a lane of its own, so that it does not wait for the scans of earlier steps.
  const read = core.pool.run(readSteps, body, { lane: `${agent} reading`, bytes: body.length });
  const turn: Promise<unknown> = Promise.allSettled([latest.get(agent), read]).then(() => {
    if (latest.get(agent) === turn) latest.delete(agent);
  });
  latest.set(agent, turn);
  return turn.then(() => read);
}

type Remember = (core: Core, caller: AgentCaller, step: SentStep) => Promise<void>;

/**
 * One step, or several. Steps that are submitted together keep their order, and usually share one commit. A step with
 * a `reply` is answered only once that is remembered.
 */
export async function recordBody(core: Core, caller: AgentCaller, body: Uint8Array, rememberReply?: Remember) {
  const sent = await readInOrder(core, caller.name, body);
  function record(step: SentStep) {
    const answered = recordStep(core, caller, step);
    return step.reply ? Promise.all([answered, rememberReply?.(core, caller, step)]).then(() => answered) : answered;
  }
  if (!Array.isArray(sent)) return record(sent);
  const results = await Promise.all(sent.map((step) => resultOf(() => record(step))));
  return { answers: results.map(({ value, failure }) => value ?? { problem: failure }) };
}
