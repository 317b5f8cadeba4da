import { conflict, type Problem } from "@/lib/base/problem";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { credentialsView, holderOf } from "@/lib/features/fleet/people/credentials-view";
import { findRun, type LiveRun } from "@/lib/features/runs/live-runs";
import { writeWithHistory } from "@/lib/features/runs/run-history";
import type { NewEntry } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";

export interface AgentRequest {
  tx: Tx;
  /** Absent before the run's first step. */
  run: LiveRun | undefined;
  /** What every entry of this request holds. */
  subject: Pick<NewEntry, "actor" | "runId"> & { agent: string; run: string };
}

/** Runs an agent's request about one of its runs, in the same group commit as its steps. */
export function writeForRun<Result>(
  store: Store,
  caller: AgentCaller,
  name: string,
  operation: (request: AgentRequest) => Promise<Result>,
): Promise<Result> {
  return writeWithHistory(store, caller.name, name, async (tx) => {
    // The key may have been revoked while the request waited.
    holderOf(await tx.view(credentialsView), caller.credentialHash, tx.now);
    const run = await findRun(tx, caller.name, name);
    return operation({ tx, run, subject: { actor: caller.actor, agent: caller.name, run: name, runId: run?.row.id } });
  });
}

export const idTaken = (what: string, id: string): Problem =>
  conflict(
    `${what.replaceAll(" ", "_")}_conflict`,
    `The ${what} ${JSON.stringify(id)} was already sent with another body. Give this one a new id.`,
    "id",
  );
