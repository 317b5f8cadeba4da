// Whether a step would be judged if it were written now. A model is paid, and shown the conversation, only if so.
import { stoppageOf } from "@/lib/features/kill-switch/halts/stoppage";
import { isJudgedNow } from "@/lib/features/reviews/holds";
import { lineageAhead, lineageByName } from "@/lib/features/runs/lineage";
import { historyOf } from "@/lib/features/runs/run-history";
import { decodeVerdict } from "@/lib/features/runs/step-entry";
import type { PlacedRun } from "@/lib/features/runs/store";
import { twinOf } from "@/lib/features/runs/twins";
import type { Tx } from "@/lib/ledger/transaction";
import type { ModelAnswer } from "@/lib/rules/checks/model-answer";
import { costOf } from "@/lib/rules/run/account";
import type { StepHead } from "@/lib/rules/step-head";
import type { PreparedStep } from "./prepare-step";

interface Outlook {
  /** Of its run. Absent if the step would not be judged. */
  lineage?: PlacedRun[];
  /** Those on record for the same step, each as it stands when it is used again. */
  answers: ModelAnswer[];
}

async function recordedAt(tx: Tx, seq: number) {
  const row = await tx.readEntry(seq);
  const { leaf, content } = row?.kind === "step" ? decodeVerdict(row) : {};
  return { leaf, answers: (content?.answers ?? []).map(({ cost, ...answer }) => ({ reuses: seq, ...answer })) };
}

/** It changes nothing. */
export async function outlookOf(tx: Tx, step: StepHead, prepared: PreparedStep): Promise<Outlook> {
  const { agent, traced, stated, parentRunId: tokenRunId, follows, parentId } = prepared;
  const runs = await lineageByName(tx, agent.name, step.run);
  if (traced ? traced.lacksContent : await stoppageOf(tx, agent, step.run, runs)) return { answers: [] };
  const lineage = await lineageAhead(tx, agent.name, step, { tokenRunId, follows, parentId });
  const [run] = runs;
  // The id that a new run would get now may go to another one.
  if (!run) return { lineage: lineage.map((row, place) => (place === 0 ? { ...row, id: 0 } : row)), answers: [] };

  const history = await historyOf(tx, run, [step.id]);
  const earlier = history.step(step.id);
  if (traced) return { lineage: earlier ? undefined : lineage, answers: [] };
  const twin = earlier ? undefined : twinOf({ tx, step, history, cost: costOf(step, stated, history) }, prepared);
  if (twin && (twin.isSame || step.stage === "decide")) return { answers: (await recordedAt(tx, twin.seq)).answers };
  const { leaf, answers = [] } = earlier ? await recordedAt(tx, earlier.seq) : {};
  const isJudged = (!earlier || leaf) && (await isJudgedNow({ tx, step, agent, lineage: [run] }, leaf));
  return { lineage: isJudged ? lineage : undefined, answers };
}
