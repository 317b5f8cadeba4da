import type { Command } from "commander";
import { callServer } from "./client";

export function addHalt(program: Command): void {
  program
    .command("halt")
    .description("Flip the kill switch: for the whole fleet, unless you narrow it")
    .requiredOption("--reason <text>", "why, for the ledger")
    .option("--agent <name>", "halt only this agent")
    .action(async ({ reason, agent }: { reason: string; agent?: string }) => {
      const scope = agent === undefined ? { kind: "fleet" } : { kind: "agent", agent };
      const { id, seq } = await callServer<{ id: string; seq: number }>("POST", "/v1/halts", { scope, reason });
      console.log(`Halt ${id} is recorded at entry ${seq}.`);
    });
}
