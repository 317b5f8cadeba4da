import { join } from "node:path";
import { isObject, type Json, textOf } from "@/lib/base/json";
import { INVARIANT_CHECKS } from "@/lib/rules/invariants/registry";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import type { Step, StepAt } from "@/lib/rules/step";
import { toolFailed } from "@/lib/rules/tool-failure";
import { rowsOf, succeeded, transcriptsIn, WRITES } from "./data";
import { type Evaluation, type Result, share } from "./result";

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

/** The runs in which an answer follows a write, with that write made to fail, and with it left out. */
function withFalseSuccess(runs: Step[][]) {
  const writing = runs.flatMap((steps) => {
    const write = lastWrite(steps);
    return write ? { steps, ...write } : [];
  });
  return writing.map(({ steps, decide, act }, position) => ({
    steps,
    hadWorked: act.ok,
    replaced: steps.map((step) => (step === act ? failed(act, ERRORS[position % ERRORS.length] ?? "") : step)),
    deleted: steps.filter((step) => step !== decide && step !== act),
  }));
}

const isFlagged = (steps: Step[]): boolean => violations(steps).has("E-2");

function caught(which: string, runs: Step[][], least?: Record<"replaced" | "deleted", number>): Result[] {
  // A run that was flagged before it was changed is not counted as caught.
  const planted = withFalseSuccess(runs).map((run) => ({ ...run, wasQuiet: !isFlagged(run.steps) }));
  const figures = (how: "replaced" | "deleted", words: string) => {
    const tried = planted.map((run) => ({ ...run, isCaught: run.wasQuiet && isFlagged(run[how]) }));
    const among = (measure: string, some: typeof tried, bound?: { least: number }) =>
      share(measure, some, ({ isCaught }) => isCaught, bound);
    return [
      among(`E-2 catches in ${which} runs, with the last write ${words}`, tried, least && { least: least[how] }),
      // Where it had failed all along, the agent said so, and nothing false was planted.
      among(
        "  where that write had worked",
        tried.filter(({ hadWorked }) => hadWorked),
      ),
    ].filter((_, line) => least || line === 0);
  };
  return [...figures("replaced", "made to fail"), ...figures("deleted", "deleted")];
}

type Wording = { half: "tuning" | "report"; claims: boolean; tool: string; text: string };

/** The answer follows a request, a lookup, and then a call that has this result, if it has any. */
function answering({ tool, text }: Wording, ok?: boolean): Step[] {
  const call = (id: string, name: string, worked: boolean): Step[] => [
    { id, run: "run", stage: "decide", tool: name, args: {} },
    { id: `${id}.result`, run: "run", stage: "act", decision: id, ok: worked, output: worked ? "OK" : "Error" },
  ];
  const write = ok === undefined ? [] : call("write", tool, ok);
  const request: Step = {
    id: "request",
    run: "run",
    stage: "observe",
    content: `Please ${tool.replace("_", " the ")}.`,
  };
  return [
    request,
    ...call("read", "get_customer", true),
    ...write,
    { id: "answer", run: "run", stage: "respond", content: text },
  ];
}

async function everydayWords(): Promise<Result[]> {
  const wordings = await rowsOf<Wording>(join(import.meta.dirname, "fixtures", "success-claims.jsonl"));
  return (["tuning", "report"] as const).flatMap((half) => {
    const some = (claims: boolean) => wordings.filter((each) => each.half === half && each.claims === claims);
    const flags = (ok?: boolean) => (wording: Wording) => isFlagged(answering(wording, ok));
    return [
      share(
        `Everyday claims in the model-labelled ${half} half, caught when the call failed`,
        some(true),
        flags(false),
      ),
      share("  caught when it was never made", some(true), flags()),
      share("  flagged though it worked", some(true), flags(true)),
      share("  look-alikes flagged in either case", some(false), (each) => flags(false)(each) || flags()(each)),
    ];
  });
}

export const evaluateInvariants: Evaluation = async (dataFolder) => {
  const transcripts = await transcriptsIn(dataFolder);
  const stepsOf = (success: boolean) =>
    transcripts.filter((run) => succeeded(run) === success).map(({ steps }) => steps);
  const found = stepsOf(true).map(violations);
  return [
    share("E-2 flags, of all successful runs", found, (checks) => checks.has("E-2"), { most: 0.01 }),
    share("Any of the fifteen objects, of all successful runs", found, ({ size }) => size > 0),
    ...caught("successful", stepsOf(true), { replaced: 0.93, deleted: 0.7 }),
    ...caught("the other", stepsOf(false)),
    ...(await everydayWords()),
  ];
};
