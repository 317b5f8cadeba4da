import type { JsonObject } from "@/lib/base/json";
import type { Participant, Participation, PendingStep } from "@/lib/features/runs/participant";
import type { StepContent } from "@/lib/features/runs/step-entry";
import { decodeEntry } from "@/lib/ledger/read";
import type { Circumstances } from "@/lib/rules/check";
import { valuesToAccountFor } from "@/lib/rules/invariants/certainty";
import { citedBy, inputsOf, MAX_STEPS_READ, withCalls } from "@/lib/rules/invariants/sources";
import type { StepAt } from "@/lib/rules/step";
import { storedAs } from "@/lib/rules/stored-step";
import { hasChildren, noteParent } from "./parents";

/** Reading stops once this much content is in hand, since it happens under the ledger's lock. */
const MAX_CHARACTERS_READ = 4 * 1024 * 1024;

/** An ordinary answer needs none. */
function stepsToRead(step: StepAt<"respond">, { history, agent }: PendingStep): string[] {
  const cited = citedBy(step);
  const ids = cited.length > 0 ? withCalls(cited, history).slice(0, MAX_STEPS_READ) : [];
  return valuesToAccountFor(step, history, agent.policy).length > 0
    ? [...new Set([...ids, ...(inputsOf(history) ?? [])])]
    : ids;
}

async function readSteps(ids: string[], { tx, history }: PendingStep): Promise<Map<string, JsonObject>> {
  const steps = new Map<string, JsonObject>();
  let characters = 0;
  for (const id of ids) {
    const row = characters < MAX_CHARACTERS_READ ? await tx.readEntry(history.step(id)?.seq ?? 0) : null;
    const fields = row && decodeEntry<StepContent>(row).content?.step;
    characters += row?.content?.length ?? 0;
    if (fields && storedAs(fields) !== "none") steps.set(id, fields);
  }
  return steps;
}

async function circumstancesOf(step: StepAt<"respond">, pending: PendingStep): Promise<Circumstances> {
  const { tx, lineage, agent } = pending;
  const steps = await readSteps(agent.policy.storedContent === "none" ? [] : stepsToRead(step, pending), pending);
  return {
    earlierStep: (id) => steps.get(id),
    hasRelatives: lineage.length > 1 || (await hasChildren(tx, lineage[0].row.id)),
  };
}

const NOTHING: Participation = {};

const recorded = ({ tx, lineage: [, parent] }: PendingStep): void => parent && noteParent(tx, parent.row.id);

export const gatherEvidence: Participant = (step) => {
  const joinsParent = step.parentRun !== undefined || step.parentToken !== undefined;
  if (step.stage !== "respond") return joinsParent ? { recorded } : NOTHING;
  return { circumstances: (pending) => circumstancesOf(step, pending), recorded };
};
