import { Problem } from "@/lib/base/problem";
import { askAsStep } from "@/lib/features/ask-as-step";
import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { isKnownUnready } from "@/lib/features/health";
import { lineageByName } from "@/lib/features/runs/lineage";
import type { Tx } from "@/lib/ledger/transaction";
import { noteRefusal } from "./halts/acknowledge-halt";
import type { HaltInForce } from "./halts/halts";
import { haltsView } from "./halts/in-force";
import { membersOf, stoppageOf } from "./halts/stoppage";
import { markSeen } from "./instances/presence";
import { haltsInForce } from "./kill-switch";

interface Question {
  instance?: string;
  run?: string;
}

/** `halt` is absent when a check halted the run. */
export interface Refusal {
  halt?: string;
  reason: string;
  drill: boolean;
}

const refusalBy = ({ id, reason, drillId }: HaltInForce): Refusal => ({ halt: id, reason, drill: drillId !== null });

async function refusalUnderLock(tx: Tx, agent: string, { instance, run }: Question): Promise<Refusal | undefined> {
  const lineage = await lineageByName(tx, agent, run);
  const members = membersOf(agent, run, lineage);
  const halts = await tx.view(haltsView);
  markSeen(tx, agent, instance);
  for (const halt of halts.over(members)) await noteRefusal(tx, halt, agent, instance);
  const halt = halts.covering(members);
  if (halt) return refusalBy(halt);
  const stoppage = await stoppageOf(tx, agentNamed(await tx.view(rosterView), agent), run, lineage);
  return stoppage && { reason: stoppage.message, drill: false };
}

/** From memory, so that "stop" gets through when the store does not work. */
async function knownRefusal(core: Core, agent: string, { run }: Question): Promise<Refusal | undefined> {
  const halts = await haltsInForce(core);
  const over = [...halts.over([{ agent, name: run }]), ...halts.overChildRun(agent, run)];
  const halt = over.find(({ drillId }) => drillId === null) ?? over[0];
  return halt && refusalBy(halt);
}

/**
 * For a client that asks whether it may run without sending a step. It may only when a step would be recorded and not
 * halted. It is noted as an instance with no stream, and as `blocked` if it is refused.
 */
export async function askMayRun(core: Core, { name }: AgentCaller, question: Question): Promise<Refusal | undefined> {
  const asked = askAsStep(core, name, (tx) => refusalUnderLock(tx, name, question)).then(
    (refusal) => ({ refusal }),
    () => undefined,
  );
  const known = await knownRefusal(core, name, question);
  if (known) return known;
  const answer = isKnownUnready(core) ? undefined : await asked;
  // A halt may have come meanwhile that the store has not taken.
  const refusal = answer?.refusal ?? (await knownRefusal(core, name, question));
  if (refusal || answer) return refusal;
  throw new Problem(500, "store_unavailable", "Whether a halt is in force is not known.", { layer: "store" });
}
