import type { Command } from "commander";
import { print } from "@/lib/base/printable";
import type { FleetStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeWithLabels } from "@/lib/features/kill-switch/instances/labels";
import { describeReadiness, STANDING_WORDS } from "@/lib/features/kill-switch/instances/words";
import { callServer } from "./client";
import { withLocalStore } from "./local-store";
import { printHalt, printSome } from "./print-halt";

function printStatus({ halts, readiness, agents }: FleetStatus): void {
  if (halts.length === 0) print("Running: no halt is in force.");
  halts.forEach(printHalt);
  print(`${describeReadiness(readiness)}.`);
  const unready = readiness.unready.map((each) => `${describeWithLabels(each)} ${STANDING_WORDS[each.standing]}`);
  printSome(unready, readiness.total - readiness.ready);
  if (readiness.unnamedAgents.length > 0)
    print(`These agents name no instance, and stop only when they next ask: ${readiness.unnamedAgents.join(", ")}.`);
  const watched = agents.filter(({ mode }) => mode === "watch").map(({ name }) => name);
  if (watched.length > 0) print(`Only watched: ${watched.join(", ")}.`);
}

async function localStatus() {
  const { fleetStatus } = await import("@/lib/features/kill-switch/fleet-status");
  const { UNLIMITED } = await import("@/lib/features/fleet/people/reach");
  return withLocalStore((store) => fleetStatus(store, UNLIMITED));
}

export function addStatus(program: Command): void {
  program
    .command("status")
    .summary("Show halts, and who has not stopped")
    .description("Show the halts in force, who has not stopped, and who could not be stopped now")
    .option("--local", "read the store itself, for when no server answers")
    .option("--json", "print JSON")
    .action(async ({ local, json }: { local?: boolean; json?: boolean }) => {
      const status = local ? await localStatus() : await callServer("GET /v1/status");
      if (json) console.log(JSON.stringify(status));
      else printStatus(status);
    });
}
