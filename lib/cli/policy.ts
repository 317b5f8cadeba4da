import { type Command, Option } from "commander";

export function addPolicy(program: Command): void {
  const load = () => import("./policy-files");
  const forAgent = () => new Option("--agent <name>", "this agent's own policy, and not the fleet's");
  const forTag = () => new Option("--tag <tag>", "this tag's policy, and not the fleet's").conflicts("agent");
  const policy = program.command("policy").description("Keep policies in files: pull, push, check, test, suggest");
  policy
    .command("pull [path]")
    .description("Write the policy in force to a file or stdout, or every policy to a folder/")
    .addOption(forAgent())
    .addOption(forTag())
    .option("--json", "JSON, as for a file named *.json, and not YAML")
    .action(async (file, options) => (await load()).pull(file, options));
  policy
    .command("push <path>")
    .description("Save a file, or all of a folder's together, unless a policy has changed since its file's baseVersion")
    .addOption(forAgent())
    .addOption(forTag())
    .option("--note <text>", "why, for the ledger")
    .option("--force", "replace the policy whatever version it is at")
    .option("--prune", "empty the policy of each tag and agent that has no file in the folder")
    .option("--dry-run", "show what would change, and save nothing")
    .action(async (file, options) => (await load()).push(file, options));
  policy
    .command("test <policy> <cases...>")
    .description("Run files of cases against a policy file or folder, with no server")
    .action(async (path, files) => (await import("./policy-cases")).testPolicy(path, files));
  policy
    .command("check <paths...>")
    .description("Validate policy files or folders, with no server")
    .action(async (files) => (await load()).check(files));
  policy
    .command("suggest <files...>")
    .description("Draft the rules that transcripts of good runs all keep, with no server")
    .option("--json", "JSON, and not YAML")
    .action(async (files, options) => (await import("./policy-suggest")).suggest(files, options));
}
