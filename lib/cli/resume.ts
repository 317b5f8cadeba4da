import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import { print, printable } from "@/lib/base/printable";
import { conflict, invalid } from "@/lib/base/problem";
import type { FleetStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { holdsInGroup, type Scope } from "@/lib/rules/scope";
import { callServer } from "./client";
import { printHalt } from "./print-halt";
import { type ScopeOptions, scopeFrom } from "./scope-options";

interface Release {
  id: string;
  /** Only this agent is let out of the halt. */
  agent?: string;
}

const status = () => callServer("GET /v1/status");

/** A drill releases its own halt, so it is never chosen. */
function releasesFor(scope: Scope, { agents, ...fleet }: FleetStatus): Release[] {
  const halts = fleet.halts.filter(({ drillId }) => drillId === null);
  const exact = halts.filter((halt) => isDeepStrictEqual(halt.scope, scope));
  if (exact.length > 0) return exact;
  if (scope.kind === "fleet" && halts.length <= 1) return halts;
  const agent = agents.find(({ name }) => scope.kind === "agent" && name === scope.agent);
  const wider = agent ? halts.filter((halt) => holdsInGroup(halt, agent.name)) : [];
  if (wider.length > 0) return wider.map(({ id }) => ({ id, agent: agent?.name }));
  throw conflict(
    "no_such_halt",
    printable(`No halt of ${describeScope(scope)} is in force. \`checksix status\` lists the halts and their ids.`),
  );
}

export function addResume(program: Command): void {
  program
    .command("resume [halt]")
    .summary("Release a halt")
    .description("Release a halt: the one named, or else the fleet's, or the only one in force")
    .requiredOption("--reason <text>", "why, for the ledger (required)")
    .option("--agent <name>", "release this agent's own halt, or else let only this agent out of a wider one")
    .option("--tag <tag>", "release this tag's halt")
    .option("--run <id>", "with --agent: release this run's halt")
    .addHelpText(
      "after",
      `
It needs the CHECKSIX_TOKEN of someone on call.

Example:
  checksix resume --reason "Policy mended" --agent billing`,
    )
    .action(async (id: string | undefined, { reason, ...options }: ScopeOptions & { reason: string }) => {
      const scope = scopeFrom(options);
      if (id !== undefined && (scope.kind === "tag" || scope.kind === "run"))
        throw invalid("", "Give a halt's id or its scope, not both.");
      const releases = id === undefined ? releasesFor(scope, await status()) : [{ id, agent: options.agent }];
      for (const { id, agent } of releases) {
        await callServer("POST /v1/halts/{id}/release", { params: { id }, body: { reason, agent } });
        print(agent === undefined ? `Released ${id}.` : `Released ${agent} from ${id}.`);
      }
      const { halts } = await status();
      console.log(halts.length === 0 ? "No halt is in force." : "Still in force:");
      halts.forEach(printHalt);
    });
}
