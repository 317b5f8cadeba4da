import { z } from "zod";
import { conflict, notFound } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";
import { CYCLE_CEILING } from "@/lib/rules/policy/schema";
import { findRun, type LiveRun, saveRun } from "./live-runs";

export const reopeningSchema = z.object({
  reason: noteField,
  extraCycles: z.int().min(0).max(CYCLE_CEILING).default(0),
});
type Reopening = z.infer<typeof reopeningSchema>;

export function appendReopening(tx: Tx, actor: Actor, run: LiveRun, { reason, extraCycles }: Reopening): number {
  const { row } = run;
  const facts = { haltSeq: row.haltSeq, haltReason: row.haltReason, extraCycles };
  const { seq } = tx.append(
    { kind: "run.reopened", actor, agent: row.agent, run: row.name, runId: row.id, facts },
    { content: { reason } },
  );
  Object.assign(row, { haltReason: null, haltSeq: null, reopenedSeq: seq, extraCycles: row.extraCycles + extraCycles });
  saveRun(tx, run);
  return seq;
}

export function reopenRun(store: Store, actor: Actor, agent: string, name: string, reopening: Reopening) {
  return store.writer.write(async (tx) => {
    const run = await findRun(tx, agent, name);
    if (!run) throw notFound("run", name);
    if (run.row.haltReason === null)
      throw conflict(
        "run_not_halted",
        "No check has halted this run. The kill switch is lifted by releasing its halt.",
      );
    return { seq: appendReopening(tx, actor, run, reopening) };
  });
}
