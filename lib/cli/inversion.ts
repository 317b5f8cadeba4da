import type { Command } from "commander";
import { printable } from "@/lib/base/printable";
import type { LogFault, LoggedContest } from "@/lib/offline/decision-log";
import { EXIT } from "./exit";

const MAX_FAULTS_SHOWN = 50;

function describe(contest: LoggedContest): string {
  const { agent, peer, point, decisions, trials, matches, expected, indicators, confirmedAt, sentence } = contest;
  const verdict =
    confirmedAt === null ? "Not confirmed" : `PREEMPTION CONFIRMED at decision ${confirmedAt} of ${decisions}`;
  return [
    printable(`${agent} against ${peer}, at ${point}`),
    `  ${verdict}. Indicators: ${indicators} (each is tenfold evidence against chance; two confirm).`,
    `  The peer matched ${matches} of ${trials} decisions, where chance gives about ${Math.round(expected)}.`,
    `  ${sentence}`,
  ].join("\n");
}

type Flags = { json?: boolean; fail?: boolean; timeFormat?: string };

async function inversion(file: string, { json, fail, timeFormat }: Flags): Promise<void> {
  const { scoreDecisionLog } = await import("@/lib/offline/decision-log");
  let [faults, skippedLines] = [0, 0];
  function report({ line, fault, result, skipped }: LogFault): void {
    faults += 1;
    skippedLines += Number(skipped);
    if (faults <= MAX_FAULTS_SHOWN) console.error(printable(`checksix: line ${line} ${fault}. ${result}`));
  }
  const contests = await scoreDecisionLog(file, report, timeFormat);
  if (faults > MAX_FAULTS_SHOWN) console.error(`checksix: ${faults - MAX_FAULTS_SHOWN} more lines have faults.`);
  console.log(json ? JSON.stringify({ contests, skippedLines }) : contests.map(describe).join("\n\n"));
  if (skippedLines > 0) process.exitCode = EXIT.badUse;
  else if (fail && contests.some(({ confirmedAt }) => confirmedAt !== null)) process.exitCode = EXIT.failed;
}

export function addInversion(program: Command): void {
  program
    .command("inversion")
    .summary("Test a decision log for preemption")
    .description("Test a decision log for a peer that gets ahead of an agent, with no server")
    .argument("<file>", "CSV or JSON Lines with agent, peer, point, choice, anticipates and at; - is standard input")
    .option("--time-format <format>", 'how times are written, if not in ISO 8601, such as "d/M/yyyy H:mm"')
    .option("--json", "print JSON")
    .option("--fail", "exit with 1 if preemption is confirmed")
    .action(inversion);
}
