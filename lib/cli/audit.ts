import { once } from "node:events";
import { type Command, Option } from "commander";
import { printable } from "@/lib/base/printable";
import { setupProblem } from "@/lib/base/problem";
import { graver, type Outcome } from "@/lib/rules/vocabulary";
import { EXIT } from "./exit";

interface AuditOptions {
  policy?: string;
  agent?: string;
  tag?: string[];
  json?: boolean;
  all?: boolean;
  failOn: Exclude<Outcome, "proceed"> | "never";
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

const writeLines = (lines: string[]) => write(lines.map((line) => `${printable(line)}\n`).join(""));

async function audit(
  files: string[],
  { policy: policyFile, agent, tag, json, all = false, failOn }: AuditOptions,
): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY)
    throw setupProblem("no_input", "Name a file of transcripts, or pipe one in.");
  const { auditRun, newCallLogs } = await import("@/lib/offline/audit/audit-run");
  const { Report } = await import("@/lib/offline/audit/report");
  const { readPolicyFile } = await import("@/lib/formats/policy-file");
  const { effectivePolicy } = await import("@/lib/rules/policy/effective");
  const { askedRulesOf, withoutAskedRules } = await import("@/lib/rules/checks/asked-rules");
  const { OfflineUsage } = await import("@/lib/rules/judging/usage");
  const { readTranscripts } = await import("@/lib/formats/transcripts/read-transcripts");

  const written = effectivePolicy(policyFile === undefined ? {} : await readPolicyFile(policyFile));
  const policy = withoutAskedRules(written);
  const [report, usage] = [new Report(all), new OfflineUsage()];
  const callLogs = newCallLogs();
  const errors: string[] = [];
  let [runs, gravest, untimed]: [number, Outcome, boolean] = [0, "proceed", false];

  // Each run is written as it is judged, so that memory does not grow with the input.
  if (json) await write('{"runs":[');
  for await (const transcript of readTranscripts(files.length > 0 ? files : ["-"])) {
    if (transcript.fault !== undefined) {
      errors.push(transcript.fault);
      console.error(`checksix: ${printable(transcript.fault)}`);
      continue;
    }
    const run = auditRun(transcript, policy, usage, callLogs, { name: agent, tags: tag });
    gravest = graver(gravest, run.outcome);
    untimed ||= transcript.times.size === 0;
    await (json ? write(`${runs > 0 ? "," : ""}\n${printable(JSON.stringify(run))}`) : writeLines(report.add(run)));
    runs += 1;
  }
  await (json ? write(`\n],"errors":${printable(JSON.stringify(errors))}}\n`) : writeLines(report.summary()));

  const limits = [
    policy.dailyBudget,
    policy.ratePerMinute,
    ...Object.values(policy.tools ?? {}).map((tool) => tool.ratePerMinute),
  ];
  if (untimed && limits.some((limit) => limit !== undefined))
    console.error(
      "checksix: rate limits and daily budgets were not applied to runs with no timestamp in ISO 8601 or Unix time.",
    );
  const unasked = askedRulesOf(written)
    .map(({ name }) => name)
    .join(", ");
  if (unasked)
    console.error(
      `checksix: an audit asks no model, so it cannot tell whether these rules were kept: ${printable(unasked)}.`,
    );
  if (errors.length > 0) {
    if (runs > 0)
      console.error(`checksix: the report leaves out what could not be read (${errors.length}, named above).`);
    process.exitCode = EXIT.badUse;
  } else if (failOn !== "never" && graver(gravest, failOn) === gravest) process.exitCode = EXIT.failed;
}

export function addAudit(program: Command): void {
  program
    .command("audit")
    .summary("Check transcripts, with no server")
    .description("Run the checks over transcripts and report what they find, with no server")
    .argument("[files...]", "OpenAI or Anthropic transcripts, as JSON or JSON Lines (default: standard input)")
    .option("--policy <file>", "a policy in JSON or YAML, in place of the default")
    .option("--agent <name>", "the agent's name, for rules that read it")
    .option("--tag <tag>", "a tag of the agent; repeat it for more", (tag, tags: string[] = []) => [...tags, tag])
    .option("--json", "print every run and finding as JSON")
    .option("--all", "show shadow findings too")
    .addOption(
      new Option("--fail-on <outcome>", "exit with 1 if a run's outcome is this or graver")
        .choices(["flag", "deny", "hold", "halt", "never"])
        .default("deny"),
    )
    .action(audit);
}
