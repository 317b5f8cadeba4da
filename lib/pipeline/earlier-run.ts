// A response is compared with its run before the lock, and a result with its tool's schema. This fetches what they
// need, and leaves the reading to the checks.
import { fromStored } from "@/lib/base/parse";
import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { findRun } from "@/lib/features/runs/live-runs";
import { historyOf } from "@/lib/features/runs/run-history";
import { otherTurns } from "@/lib/features/runs/shared-history";
import type { StepContent } from "@/lib/features/runs/step-entry";
import type { Tx } from "@/lib/ledger/transaction";
import type { EarlierDeeds } from "@/lib/rules/checks/invariant-circumstances";
import { deedsIn } from "@/lib/rules/invariants/earlier-deeds";
import { idsNamedBy, stepsToCompare } from "@/lib/rules/invariants/sources";
import type { KnownOfRun, Scans } from "@/lib/rules/judging/judge";
import { type PlainHistory, RunHistory } from "@/lib/rules/run/history";
import { toolOf } from "@/lib/rules/run/run-progress";
import { storedAs } from "@/lib/rules/run/stored-step";
import type { StepHead } from "@/lib/rules/step-head";

/** Fetching stops once this much content is in hand. */
const MAX_CHARACTERS_READ = 4 * 1024 * 1024;

export interface EarlierRun {
  /** Of the decision that an act reports. */
  tool?: string;
  history?: PlainHistory;
  /** As stored, by the step's id. */
  contents?: Map<string, string>;
  earlierDeeds?: EarlierDeeds;
}

export async function readEarlierRun(tx: Tx, { name, policy }: RegisteredAgent, step: StepHead): Promise<EarlierRun> {
  const run = await findRun(tx, name, step.run);
  const named = idsNamedBy(step);
  const history = run ? await historyOf(tx, run, named) : new RunHistory();
  if (step.stage !== "respond") return { tool: toolOf(step, history) };
  const contents = new Map<string, string>();
  let characters = 0;
  const compared = policy.storedContent === "none" ? [] : stepsToCompare(step, history, policy);
  if (run) await historyOf(tx, run, compared);
  for (const id of compared) {
    if (characters >= MAX_CHARACTERS_READ) break;
    const content = (await tx.readEntry(history.step(id)?.seq ?? 0))?.content;
    if (content) contents.set(id, content);
    characters += content?.length ?? 0;
  }
  return { history: history.excerpt(named), contents };
}

/** Earlier turns cost queries, so they are read only for a response that claims what its own run does not show. */
export const needsEarlierDeeds = ({ remarks }: Scans): boolean =>
  [...(remarks?.values() ?? [])].some(({ answer }) => answer?.some(({ code }) => code === "call_never_made"));

export async function readEarlierDeeds(tx: Tx, { name: agent, policy }: RegisteredAgent, step: StepHead) {
  const unbegun = { id: 0, agent, conversation: step.conversation ?? null, conversationId: null };
  const turns = await otherTurns(tx, (await findRun(tx, agent, step.run))?.row ?? unbegun);
  return turns.length > 0 ? deedsIn(turns, policy) : undefined;
}

export function runSoFarOf({ tool, history, contents, earlierDeeds }: EarlierRun): KnownOfRun {
  if (!history) return { tool };
  const read = new Map([...(contents ?? [])].map(([id, text]) => [id, fromStored<StepContent>(text).step]));
  function earlierStep(id: string) {
    const fields = read.get(id);
    return fields && storedAs(fields) !== "none" ? fields : undefined;
  }
  return { soFar: { history: new RunHistory(history), earlierStep, earlierDeeds } };
}
