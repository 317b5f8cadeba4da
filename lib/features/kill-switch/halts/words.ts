import { plural } from "@/lib/base/words";
import { describeInstance } from "@/lib/features/kill-switch/instances/identity";
import { shareOfInstances } from "@/lib/features/kill-switch/instances/words";
import type { InstanceState, ReceiptInstance } from "./answers";

export const STATE_WORDS: Record<InstanceState, string> = {
  stopped: "Its work in flight has ended.",
  stopping: "It heard the halt, but its work has not ended.",
  blocked: "It has no stream. It asked, and was refused.",
  silent: "Nothing was heard from it. It may still be working.",
  resumed: "It was let out of the halt early, and may be working.",
};

export function describeProgress(confirmed: number, waiting: number): string {
  if (confirmed + waiting === 0) return "No instance is known in this scope";
  return `${shareOfInstances(confirmed, confirmed + waiting)} confirmed stopped`;
}

export function describeStraggler(straggler: ReceiptInstance): string {
  const { state, openPermits, retiredBy } = straggler;
  if (retiredBy) return `${describeInstance(straggler)} retired with a permit still open`;
  const permits = openPermits === 0 ? "" : `, with ${plural(openPermits, "open permit")}`;
  return `${describeInstance(straggler)} is ${state}${permits}`;
}
