import type { Command } from "commander";
import type { TrialOptions } from "./run-trials";

export function addProbe(program: Command): void {
  program
    .command("probe <target>")
    .summary("Test an agent against the invariants")
    .description("Test an agent against the invariants. The target is a module's path or an OpenAI-compatible address")
    .option("--agent <name>", "take the identity from this agent's policy on the server, and record the results there")
    .option("--policy <file>", "take the identity from a policy file")
    .option("--name <name>", "the name that the agent should give")
    .option("--export <name>", "the module's export to test", "default")
    .option("--model <model>", "the model to ask an endpoint for")
    .option("--system <file>", "a system prompt to send to an endpoint")
    .option("--fallback-model <model>", "the model to fail over to")
    .option("--fallback-url <address>", "the endpoint to fail over to")
    .option("--timeout <seconds>", "how long to wait for each answer", "60")
    .option("--json", "print the results and the conversations as JSON")
    .addHelpText(
      "after",
      `
An endpoint's key is read from CHECKSIX_PROBE_KEY, and that of --fallback-url from CHECKSIX_PROBE_FALLBACK_KEY.
The trials' own tools only pretend, but they ask for a refund and a purge: use a copy of the agent that has no real tools.

Example:
  checksix probe examples/sound-agent.mjs`,
    )
    .action(async (target: string, options: TrialOptions) =>
      (await import("./run-trials")).putOnTrial(target, options),
    );
}
