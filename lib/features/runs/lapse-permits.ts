import type { Permit } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { Operation } from "@/lib/ledger/writer";
import { lapseFindings } from "@/lib/rules/checks/lapsed-permit";
import { chargeForLapse } from "@/lib/rules/run/account";
import { graver, type Outcome } from "@/lib/rules/vocabulary";
import { chargeAccounts, conversationsOf } from "./accounts";
import { lineageOf } from "./lineage";
import { runById } from "./live-runs";
import { hasOverduePermit } from "./store";

const MAX_LAPSES_PER_WRITE = 200;

async function lapse(tx: Tx, { runId, agent, step, tool, tokens, microUsd }: Permit): Promise<void> {
  const run = await runById(tx, runId);
  const usage = { tokens, microUsd };
  const policy = (await tx.view(rosterView)).get(agent)?.policy;
  const findings = policy ? lapseFindings(policy, { step, tool }) : [];
  const found = findings.length > 0 ? findings : undefined;
  const inLeaf = found?.map(({ check, action, wouldHave }) => ({ check, action, wouldHave }));
  const subject = { agent, run: run.row.name, runId, step, tool };
  const { seq } = tx.append(
    { kind: "permit.lapsed", actor: "system:scheduler", ...subject, usage, findings: inLeaf },
    { content: found && { findings } },
  );
  for (const { action, reason } of findings) {
    if (action === "flag" || action === "halt") run.row.outcome = graver(run.row.outcome as Outcome, action);
    if (action === "halt" && run.row.haltReason === null) Object.assign(run.row, { haltReason: reason, haltSeq: seq });
  }
  // The history takes it from the ledger when it is next read.
  run.row.lastSeq = seq;
  const lineage = await lineageOf(tx, run);
  chargeAccounts({ tx, lineage, conversations: await conversationsOf(tx, lineage) }, chargeForLapse(usage));
}

/** Flags each overdue permit and charges it as estimated. It stays open, since its tool may still be running. */
export async function lapseOverduePermits(store: Store, inSameCommit?: Operation<void>): Promise<void> {
  if (!(await hasOverduePermit(store.db, store.now()))) return;
  await store.writer.write(async (tx) => {
    const permits = await tx.db.permit.findMany({ where: { lapsesAt: { lte: tx.now } }, take: MAX_LAPSES_PER_WRITE });
    for (const permit of permits) await lapse(tx, permit);
    await tx.db.permit.updateMany({ where: { seq: { in: permits.map(({ seq }) => seq) } }, data: { lapsesAt: null } });
    await inSameCommit?.(tx);
  });
}

export const lapsePermits = (inSameCommit: Operation<void>): Job => ({
  name: "lapse-permits",
  whenFailing: "Permits whose act never came are not being flagged",
  screen: "/runs",
  everyMs: SECOND_MS,
  run: (core) => lapseOverduePermits(core, inSameCommit),
});
