// A response is compared with its run before the lock. This fetches the run, and leaves the reading to the checks.
import type { Entry } from "@/lib/base/db/types";
import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { findRun, historyOf } from "@/lib/features/runs/live-runs";
import type { StepContent } from "@/lib/features/runs/step-entry";
import { decodeEntry } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import type { RunSoFar } from "@/lib/rules/checks/check";
import { stepsToCompare } from "@/lib/rules/invariants/sources";
import { RunHistory } from "@/lib/rules/run/history";
import { storedAs } from "@/lib/rules/run/stored-step";
import type { StepHead } from "@/lib/rules/step-head";

/** Fetching stops once this much content is in hand. */
const MAX_CHARACTERS_READ = 4 * 1024 * 1024;

/** It waits in the agent's lane, behind the steps that were sent before. */
export function runSoFar(
  { writer }: Store,
  { name, policy }: RegisteredAgent,
  step: StepHead<"respond">,
): Promise<RunSoFar> {
  return writer.writeGrouped(name, async (tx) => {
    const run = await findRun(tx, name, step.run);
    const history = run ? await historyOf(tx, run) : new RunHistory();
    const rows = new Map<string, Entry | null>();
    let characters = 0;
    for (const id of policy.storedContent === "none" ? [] : stepsToCompare(step, history, policy)) {
      if (characters >= MAX_CHARACTERS_READ) break;
      rows.set(id, await tx.readEntry(history.step(id)?.seq ?? 0));
      characters += rows.get(id)?.content?.length ?? 0;
    }
    function earlierStep(id: string) {
      const row = rows.get(id);
      const fields = row && decodeEntry<StepContent>(row).content?.step;
      return fields && storedAs(fields) !== "none" ? fields : undefined;
    }
    return { history, earlierStep };
  });
}
