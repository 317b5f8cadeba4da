import { type Command, Option } from "commander";

export function addPolicy(program: Command): void {
  const load = () => import("./policy-files");
  const forAgent = () => new Option("--agent <name>", "this agent's own policy, and not the fleet's");
  const policy = program.command("policy").description("Keep policies in files: pull, push, check");
  policy
    .command("pull [file]")
    .description("Write the policy in force to a file, or to stdout")
    .addOption(forAgent())
    .option("--json", "JSON, as for a file named *.json, and not YAML")
    .action(async (file, options) => (await load()).pull(file, options));
  policy
    .command("push <file>")
    .description("Save a file as the next version, unless the policy has changed since the file's baseVersion")
    .addOption(forAgent())
    .option("--note <text>", "why, for the ledger")
    .option("--force", "replace the policy whatever version it is at")
    .option("--dry-run", "show what would change, and save nothing")
    .action(async (file, options) => (await load()).push(file, options));
  policy
    .command("check <files...>")
    .description("Validate policy files, with no server")
    .action(async (files) => (await load()).check(files));
}
