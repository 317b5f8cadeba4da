import type { Command } from "commander";
import type { FleetStatus } from "@/lib/halts/fleet-status";
import { describeScope } from "@/lib/halts/scope";
import { callServer } from "./client";
import { printable } from "./printable";

export function addStatus(program: Command): void {
  program
    .command("status")
    .description("Show the halts in force")
    .action(async () => {
      const { halts } = await callServer<FleetStatus>("GET", "/v1/status");
      if (halts.length === 0) console.log("Running: no halt is in force.");
      for (const { id, scope, reason } of halts)
        console.log(printable(`Halted: ${describeScope(scope)} (${id}): ${reason}`));
    });
}
