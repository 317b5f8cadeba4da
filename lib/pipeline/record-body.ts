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

/** One step, or several. Steps that are submitted together keep their order, and usually share one commit. */
export async function recordBody(core: Core, caller: AgentCaller, body: Uint8Array) {
  const sent = await readInOrder(core, caller.name, body);
  if (!Array.isArray(sent)) return recordStep(core, caller, sent);
  const results = await Promise.all(sent.map((step) => resultOf(() => recordStep(core, caller, step))));
  return { answers: results.map(({ value, failure }) => value ?? { problem: failure }) };
}
