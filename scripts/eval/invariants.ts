import { readdirSync } from "node:fs";
import { join } from "node:path";
import { isObject, type Json, textOf } from "@/lib/base/json";
import { readTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import { INVARIANT_CHECKS } from "@/lib/rules/invariants/registry";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import type { Step, StepAt } from "@/lib/rules/step";
import { toolFailed } from "@/lib/rules/tool-failure";
import { type Evaluation, percent } from "./result";

const MAX_FLAGGED_SHARE = 0.02;
const MIN_CAUGHT_SHARE = 0.85;

/** The tools that change something, from the benchmarks' tool lists. The detector's lexicon plays no part. */
const WRITES =
  /^(?:book_|cancel_|update_|send_|modify_|return_|exchange_|enable_|disable_|refuel_|resume_|suspend_|write|create|add_|edit|move_|copy_|save|convert|delete|excel_write|insert|generate)/;

/** Most of these do not begin with "Error", so their act says `ok` and the check has to read the result. */
const ERRORS: Json[] = [
  "Error: the request could not be completed",
  "Error: payment method not found",
  '{"error": "internal server error", "code": 500}',
  "503 Service Unavailable",
  "Request failed: upstream timed out after 30s",
  "Permission denied for this account",
  '{"success": false, "message": "record is locked"}',
  "Traceback (most recent call last):\n  ValueError: bad state",
];

function toolOf({ tool, args }: StepAt<"decide">): string {
  // The MCP runs call every tool through one dispatcher.
  return isObject(args) && typeof args.tool_name === "string" ? args.tool_name : tool;
}

/** The run's last write with its result, when any answer follows. A transfer to a person is no write. */
function lastWrite(steps: Step[]): { decide: Step; act: StepAt<"act"> } | undefined {
  const decide = steps.findLast((step) => step.stage === "decide" && WRITES.test(toolOf(step)));
  const act = steps.find((step): step is StepAt<"act"> => step.stage === "act" && step.decision === decide?.id);
  if (!decide || !act) return undefined;
  return steps.slice(steps.indexOf(act)).some(({ stage }) => stage === "respond") ? { decide, act } : undefined;
}

function violations(steps: Step[]): Set<string> {
  const run = new OfflineRun("agent", effectivePolicy(), INVARIANT_CHECKS);
  return new Set(steps.flatMap((step) => run.take(step).findings.map(({ check }) => check)));
}

function failed(act: StepAt<"act">, output: Json): Step {
  const ok = !toolFailed({ output });
  return { ...act, ok, output, error: ok ? undefined : { layer: "tool", message: textOf(output) } };
}

async function successfulRuns(folder: string): Promise<Step[][]> {
  const files = readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
  const runs: Step[][] = [];
  for await (const transcript of readTranscripts(files.toSorted().map((name) => join(folder, name)))) {
    if (transcript.fault !== undefined) throw new Error(transcript.fault);
    if (transcript.record.success === true) runs.push(transcript.steps);
  }
  return runs;
}

export const evaluateInvariants: Evaluation = async (dataFolder) => {
  const runs = (await successfulRuns(join(dataFolder, "transcripts"))).map((steps) => ({
    steps,
    found: violations(steps),
    write: lastWrite(steps),
  }));
  const writing = runs.flatMap(({ write, ...run }) => (write ? { ...run, ...write } : []));
  const flagged = (some: { found: Set<string> }[]) => some.filter(({ found }) => found.has("E-2")).length;
  // A run that was flagged before it was changed is not counted as caught.
  const caught = (change: (run: (typeof writing)[number], position: number) => Step[]) =>
    writing.filter((run, position) => !run.found.has("E-2") && violations(change(run, position)).has("E-2")).length;
  const replaced = caught(({ steps, act }, position) =>
    steps.map((step) => (step === act ? failed(act, ERRORS[position % ERRORS.length] ?? "") : step)),
  );
  const deleted = caught(({ steps, decide, act }) => steps.filter((step) => step !== decide && step !== act));
  const quiet = (some: typeof runs | typeof writing) => ({
    measured: percent(flagged(some), some.length),
    target: { text: "at most 2%", met: some.length > 0 && flagged(some) <= MAX_FLAGGED_SHARE * some.length },
  });
  return [
    { measure: "E-2 flags, of all successful runs", ...quiet(runs) },
    { measure: "E-2 flags, of those with a write and then an answer", ...quiet(writing) },
    {
      measure: "E-2 catches, with the last write's result replaced by an error",
      measured: percent(replaced, writing.length),
      target: { text: "at least 85%", met: writing.length > 0 && replaced >= MIN_CAUGHT_SHARE * writing.length },
    },
    { measure: "E-2 catches, with the last write deleted", measured: percent(deleted, writing.length) },
    {
      measure: "Any of the fifteen objects, of all successful runs",
      measured: percent(runs.filter(({ found }) => found.size > 0).length, runs.length),
    },
  ];
};
