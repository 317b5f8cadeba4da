import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { actorName } from "@/lib/ledger/leaf";
import type { Reason } from "@/lib/rules/vocabulary";
import type { LiveRun } from "./live-runs";
import type { PendingStep } from "./participant";

export interface Stoppage {
  outcome: "halt";
  reason: Reason;
  message: string;
}

/** What stops a step whatever it holds: the kill switch, or a check's halt of its run or of an ancestor. */
export function stoppageOf({
  halt,
  lineage,
  agent,
}: Pick<PendingStep, "halt" | "agent"> & { lineage: LiveRun[] }): Stoppage | undefined {
  if (halt) {
    const by = halt.drillId === null ? actorName(halt.actor) : "A drill";
    return {
      outcome: "halt",
      reason: "kill_switch",
      message: `${by} halted ${describeScope(halt.scope)}: ${halt.reason}`,
    };
  }
  // A watched run is stopped only by the ceiling on cycles, which its next decision meets again.
  if (agent.policy.mode === "watch") return undefined;
  const halted = lineage.find(({ row }) => row.haltReason !== null);
  if (!halted) return undefined;
  const { name, haltReason, haltSeq } = halted.row;
  const which = halted === lineage[0] ? "This run" : `The parent run ${name}`;
  const message = `${which} was halted at entry ${haltSeq} (${haltReason}). It stays halted until a person reopens it.`;
  return { outcome: "halt", reason: haltReason as Reason, message };
}
