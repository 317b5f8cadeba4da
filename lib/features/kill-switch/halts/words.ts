import { plural } from "@/lib/base/words";
import { describeWithLabels } from "@/lib/features/kill-switch/instances/labels";
import { shareOfInstances } from "@/lib/features/kill-switch/instances/words";
import type { Force } from "./acknowledgement";
import type { InstanceState, ReceiptInstance } from "./answers";

export const STATE_WORDS: Record<InstanceState, string> = {
  stopped: "Its work in flight has ended.",
  stopping: "It heard the halt, but its work has not ended.",
  blocked: "It has no stream. It asked, and was refused.",
  silent: "Nothing was heard from it. It may still be working.",
  unstoppable: "It is only recorded, from traces. No halt reaches it.",
  resumed: "It was let out of the halt early, and may be working.",
};

/** What `checksix run` did, if it did anything. */
export function describeForce({ ended, frozen, descendants }: Force): string | undefined {
  if (!ended && !frozen) return undefined;
  const whom = `The program and ${descendants === "all" ? "all its descendants" : "the descendants that could be found"}`;
  if (frozen) return `${whom} were frozen for the drill, not ended.`;
  return `${whom} are gone. ${ended === "killed" ? "It took SIGKILL." : "They exited without SIGKILL."}`;
}

export function describeProgress(confirmed: number, waiting: number): string {
  if (confirmed + waiting === 0) return "No instance is known in this scope";
  return `${shareOfInstances(confirmed, confirmed + waiting)} confirmed stopped`;
}

export function describeStraggler(straggler: ReceiptInstance): string {
  const { state, openPermits, retiredBy } = straggler;
  if (retiredBy) return `${describeWithLabels(straggler)} retired with a permit still open`;
  const permits = openPermits === 0 ? "" : `, with ${plural(openPermits, "open permit")}`;
  return `${describeWithLabels(straggler)} is ${state}${permits}`;
}
