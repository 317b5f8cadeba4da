import type { Command } from "commander";
import { toIso } from "@/lib/common/time";
import type { FleetStatus, HaltStatus } from "@/lib/halts/fleet-status";
import { describeScope } from "@/lib/halts/scope";
import { describeProgress, describeStraggler } from "@/lib/halts/words";
import { describeInstance } from "@/lib/instances/identity";
import { describeReadiness, STANDING_WORDS } from "@/lib/instances/words";
import { actorName } from "@/lib/ledger/leaf";
import { callServer } from "./client";
import { withLocalStore } from "./local-store";
import { printable } from "./printable";

const MAX_LINES = 20;

const print = (line: string): void => console.log(printable(line));

export function printSome(lines: string[], total: number): void {
  const shown = lines.slice(0, MAX_LINES);
  for (const line of shown) print(`    ${line}`);
  if (total > shown.length) print(`    and ${total - shown.length} more`);
}

export function printProgress({ confirmed, waiting, stragglers }: NonNullable<HaltStatus["progress"]>): void {
  print(`  ${describeProgress(confirmed, waiting)}.`);
  printSome(stragglers.map(describeStraggler), waiting);
}

export function printHalt({
  id,
  scope,
  reason,
  actor,
  at,
  drillId,
  recorded,
  releasedAgents,
  progress,
}: HaltStatus): void {
  print(
    `${drillId ? "Drill" : "Halted"}: ${describeScope(scope)} (${id}), by ${actorName(actor)} at ${toIso(at)}: ${reason}`,
  );
  if (!recorded) print("  In force on this server, but not recorded yet. Who has stopped is not known.");
  if (releasedAgents.length > 0) print(`  Released from it: ${releasedAgents.join(", ")}.`);
  if (progress) printProgress(progress);
}

function printStatus({ halts, readiness, agents }: FleetStatus): void {
  if (halts.length === 0) print("Running: no halt is in force.");
  halts.forEach(printHalt);
  print(`${describeReadiness(readiness)}.`);
  const unready = readiness.unready.map((each) => `${describeInstance(each)} ${STANDING_WORDS[each.standing]}`);
  printSome(unready, readiness.total - readiness.ready);
  if (readiness.unnamedAgents.length > 0)
    print(`These agents name no instance, and stop only when they next ask: ${readiness.unnamedAgents.join(", ")}.`);
  const watched = agents.filter(({ mode }) => mode === "watch").map(({ name }) => name);
  if (watched.length > 0) print(`Only watched: ${watched.join(", ")}.`);
}

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("Show the halts in force, who has not stopped, and who could not be stopped now")
    .option("--local", "read the store itself, for when no server answers")
    .option("--json", "print JSON")
    .action(async ({ local, json }: { local?: boolean; json?: boolean }) => {
      const status = local
        ? await withLocalStore((await import("@/lib/halts/fleet-status")).fleetStatus)
        : await callServer<FleetStatus>("GET", "/v1/status");
      if (json) console.log(JSON.stringify(status));
      else printStatus(status);
    });
}
