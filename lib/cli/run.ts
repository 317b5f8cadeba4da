import { constants } from "node:os";
import type { Command } from "commander";
import { invalid, setupProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { collect, parseSeconds } from "./arguments";
import { ownLabels } from "./own-labels";

const DEFAULT_GRACE_SECONDS = 5;
const INTERRUPTED = 128 + constants.signals.SIGINT;

interface Options {
  instance?: string;
  label?: string[];
  grace: number;
  restart?: boolean;
}

export function addRun(program: Command): void {
  program
    .command("run")
    .summary("Put any program under the kill switch")
    .description("Run a command as the agent whose key is CHECKSIX_KEY. A halt ends it and all its descendants")
    .argument("<command...>", "the command, after --")
    .option("--instance <name>", "the name on halt receipts")
    .option("--label <key=value>", "shown beside that name; may be repeated", collect)
    .option("--grace <seconds>", "the time between SIGTERM and SIGKILL", parseSeconds, DEFAULT_GRACE_SECONDS)
    .option("--restart", "wait out a halt or an outage, then start the command again")
    .addHelpText(
      "after",
      `
It exits with the command's status, or with 75 if a halt or a lost lease ended it or kept it from starting.

Example:
  checksix run --label team=billing -- python agent.py`,
    )
    .action(async (command: string[], { instance, label, grace, restart = false }: Options) => {
      const key = process.env.CHECKSIX_KEY?.trim();
      if (!key) throw setupProblem("no_key", "Set CHECKSIX_KEY to the agent's key.");
      if (command[0] === "") throw setupProblem("no_command", "Name the command after `--`.");
      const { readSettings } = await import("@/lib/base/settings");
      const { runCommand } = await import("@/lib/adapters/run/run-command");
      const { MAX_NAME_LENGTH, nameField } = await import("@/lib/rules/fields");
      if (!nameField.optional().safeParse(instance).success)
        throw invalid("--instance", `must have 1 to ${MAX_NAME_LENGTH} characters`);
      const url = readSettings().serverUrl;
      const status = await runCommand(command, {
        url,
        key,
        instance,
        labels: ownLabels(label),
        graceMs: grace * SECOND_MS,
        restart,
      });
      // A shell leaves a script on Ctrl-C only if the command died of it.
      if (status === INTERRUPTED) process.removeAllListeners("SIGINT").kill(process.pid, "SIGINT");
      process.exit(status);
    });
}
