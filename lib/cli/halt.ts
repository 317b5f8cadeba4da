import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { parse } from "@/lib/base/parse";
import { print, printable } from "@/lib/base/printable";
import { invalid, isProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { UNLIMITED } from "@/lib/features/fleet/people/reach";
import type { Preview, Receipt } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { describeStraggler } from "@/lib/features/kill-switch/halts/words";
import { describeReadiness } from "@/lib/features/kill-switch/instances/words";
import type { Scope } from "@/lib/rules/scope";
import { parseSeconds } from "./arguments";
import { callServer } from "./client";
import { EXIT } from "./exit";
import { localActor, withLocalStore } from "./local-store";
import { printProgress, printResumed, printSome } from "./print-halt";
import { type ScopeOptions, scopeFrom } from "./scope-options";

const DEFAULT_WAIT_SECONDS = 1;
const READ_RECEIPT_EVERY_MS = 200;

interface Options extends ScopeOptions {
  reason?: string;
  local?: boolean;
  dryRun?: boolean;
  wait?: number;
}

/** The switch, through a server or on the store itself. */
interface Switch {
  preview(scope: Scope): Promise<Preview>;
  halt(request: { scope: Scope; reason: string }): Promise<{ id: string; seq: number }>;
  receipt(id: string): Promise<Receipt>;
}

const remoteSwitch: Switch = {
  preview: (scope) => callServer("GET /v1/halt-preview", { query: scope }),
  halt: (request) => callServer("POST /v1/halts", { body: request }),
  receipt: (id) => callServer("GET /v1/halts/{id}", { params: { id } }),
};

async function withLocalSwitch(work: (local: Switch) => Promise<void>): Promise<void> {
  const { newHaltSchema, startHalt } = await import("@/lib/features/kill-switch/halts/start-halt");
  const { previewHalt } = await import("@/lib/features/kill-switch/halts/preview");
  const { receiptOf } = await import("@/lib/features/kill-switch/halts/receipt");
  const { withNearMatch } = await import("@/lib/features/fleet/agents/near-match");
  await withLocalStore((store) =>
    work({
      preview: (scope) => previewHalt(store, scope, store.now()),
      halt: (request) => startHalt(store, localActor(), parse(newHaltSchema, request)),
      receipt: (id) => receiptOf(store.db, id, store.now()),
    }).catch(async (error) => {
      throw await withNearMatch(store, UNLIMITED, error);
    }),
  );
}

function printPreview(scope: Scope, { agents, instances, ready, openPermits }: Preview): void {
  print(`Nothing was halted. A halt of ${describeScope(scope)} would cover:`);
  for (const { name, whole, instances } of agents)
    print(`  ${name}${whole ? "" : " (some runs)"}, instances: ${instances}`);
  if (agents.length === 0) console.log("  no agent");
  console.log(`${describeReadiness({ ready, total: instances })}. Open permits: ${openPermits}.`);
}

/** Returns whether every instance is known to have stopped, and is still held. */
async function followReceipt(killSwitch: Switch, id: string, seconds: number): Promise<boolean> {
  const { stragglersOf } = await import("@/lib/features/kill-switch/halts/receipt");
  const deadline = performance.now() + seconds * SECOND_MS;
  for (; ; await sleep(READ_RECEIPT_EVERY_MS)) {
    const receipt = await killSwitch.receipt(id);
    const stragglers = stragglersOf(receipt);
    const mayYetStop = receipt.releasedAt === null && stragglers.some(({ retiredBy }) => !retiredBy);
    if (mayYetStop && performance.now() < deadline) continue;
    printProgress({ confirmed: receipt.counts.confirmed, waiting: stragglers.length, stragglers });
    const vouchedFor = receipt.retired.filter(
      ({ openPermits, retiredBy }) => openPermits > 0 && retiredBy === "person",
    );
    printSome(vouchedFor.map(describeStraggler), vouchedFor.length);
    printResumed(receipt.resumed);
    if (receipt.releasedAt !== null) print("  The halt has been released.");
    return stragglers.length + vouchedFor.length + receipt.resumed.length === 0 && receipt.releasedAt === null;
  }
}

async function flip(killSwitch: Switch, scope: Scope, { reason, dryRun, wait, local }: Options): Promise<void> {
  if (dryRun) return printPreview(scope, await killSwitch.preview(scope));
  if (reason === undefined) throw invalid("--reason", "is required");
  const { id, seq } = await killSwitch.halt({ scope, reason });
  print(`Halted ${describeScope(scope)}: ${id} is recorded at entry ${seq}.`);
  // The halt stands whatever becomes of its receipt.
  const allStopped = await followReceipt(killSwitch, id, wait ?? DEFAULT_WAIT_SECONDS).catch((error) => {
    if (!isProblem(error)) throw error;
    console.error(printable(`checksix: Who has stopped is not known. ${error.message}`));
    return false;
  });
  if (allStopped) return;
  console.error(`\`checksix status${local ? " --local" : ""}\` shows who has stopped since.`);
  if (wait !== undefined) process.exitCode = EXIT.failed;
}

export function addHalt(program: Command): void {
  program
    .command("halt")
    .summary("Stop the fleet, a tag, an agent or a run")
    .description("Flip the kill switch: for the whole fleet, unless you narrow it")
    .option("--reason <text>", "why, for the ledger (required)")
    .option("--agent <name>", "halt only this agent")
    .option("--tag <tag>", "halt only the agents with this tag")
    .option("--run <id>", "with --agent: halt only this run and its children")
    .option("--local", "write the halt to the store itself, for when no server answers")
    .option(
      "--wait <seconds>",
      "wait this long for every instance to stop, and exit with 1 if one has not",
      parseSeconds,
    )
    .option("--dry-run", "only show who would be halted")
    .addHelpText(
      "after",
      `
Without --local, it needs an operator's CHECKSIX_TOKEN.

Examples:
  checksix halt --reason "Refunds look wrong"
  checksix halt --reason "Looping" --agent billing --wait 30`,
    )
    .action(async (options: Options) => {
      const scope = scopeFrom(options);
      if (options.local) return withLocalSwitch((local) => flip(local, scope, options));
      await flip(remoteSwitch, scope, options).catch((error) => {
        if (isProblem(error) && ["core_unreachable", "no_token", "unexpected_answer"].includes(error.code))
          error.message += " On the server's machine, add --local to halt without a server or a token.";
        throw error;
      });
    });
}
