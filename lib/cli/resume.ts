import type { Command } from "commander";
import { apiPath } from "@/lib/common/call-core";
import type { FleetStatus } from "@/lib/halts/fleet-status";
import { callServer } from "./client";

export function addResume(program: Command): void {
  program
    .command("resume")
    .description("Release the fleet's halt")
    .requiredOption("--reason <text>", "why, for the ledger")
    .action(async ({ reason }: { reason: string }) => {
      const { halts } = await callServer<FleetStatus>("GET", "/v1/status");
      for (const { id } of halts.filter(({ scope }) => scope.kind === "fleet")) {
        await callServer("POST", apiPath`/v1/halts/${id}/release`, { reason });
        console.log(`Released ${id}.`);
      }
    });
}
