import { print } from "@/lib/base/printable";
import { toIso } from "@/lib/base/time";
import type { HaltStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { describeProgress, describeStraggler } from "@/lib/features/kill-switch/halts/words";
import { actorName } from "@/lib/ledger/leaf";

const MAX_LINES = 20;

export function printSome(lines: string[], total: number): void {
  const shown = lines.slice(0, MAX_LINES);
  for (const line of shown) print(`    ${line}`);
  if (total > shown.length) print(`    and ${total - shown.length} more`);
}

export function printProgress({ confirmed, waiting, stragglers }: NonNullable<HaltStatus["progress"]>): void {
  print(`  ${describeProgress(confirmed, waiting)}.`);
  printSome(stragglers.map(describeStraggler), waiting);
}

export function printResumed(resumed: HaltStatus["resumed"]): void {
  for (const { agent, actor, at, reason } of resumed)
    print(`  Resumed early: ${agent}, by ${actorName(actor)} at ${toIso(at)}: ${reason ?? "(erased)"}`);
}

export function printHalt({ id, scope, reason, actor, at, drillId, recorded, resumed, progress }: HaltStatus): void {
  print(
    `${drillId ? "Drill" : "Halted"}: ${describeScope(scope)} (${id}), by ${actorName(actor)} at ${toIso(at)}: ${reason}`,
  );
  if (!recorded) print("  In force on this server, but not recorded yet. Who has stopped is not known.");
  if (progress) printProgress(progress);
  printResumed(resumed);
}
