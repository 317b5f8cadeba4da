import { describeInstance } from "@/lib/instances/identity";
import { shareOfInstances } from "@/lib/instances/words";
import type { InstanceState, ReceiptInstance } from "./receipt";

export const STATE_WORDS: Record<InstanceState, string> = {
  stopped: "Its work in flight has ended.",
  stopping: "It heard the halt, but its work has not ended.",
  blocked: "It has no stream. It asked, and was refused.",
  silent: "Nothing was heard from it. It may still be working.",
};

export function describeProgress(confirmed: number, waiting: number): string {
  if (confirmed + waiting === 0) return "No instance is known in this scope";
  return `${shareOfInstances(confirmed, confirmed + waiting)} confirmed stopped`;
}

export function describeStraggler(straggler: ReceiptInstance): string {
  const { state, openPermits } = straggler;
  const permits = openPermits === 0 ? "" : `, with ${openPermits} open ${openPermits === 1 ? "permit" : "permits"}`;
  return `${describeInstance(straggler)} is ${state}${permits}`;
}
