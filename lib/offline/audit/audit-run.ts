import { LRUCache } from "lru-cache";
import { type JsonObject, textOf } from "@/lib/base/json";
import { textsAsSent } from "@/lib/features/runs/logged-step";
import { lacksContent } from "@/lib/formats/traces/trace-steps";
import type { Transcript } from "@/lib/formats/transcripts/read-transcripts";
import type { Finding } from "@/lib/rules/checks/check";
import { lapseFindings } from "@/lib/rules/checks/lapsed-permit";
import { valueAt } from "@/lib/rules/judging/exceptions";
import { readsNoContent, type Verdict, verdictOf } from "@/lib/rules/judging/judge";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import type { OfflineUsage } from "@/lib/rules/judging/usage";
import type { Policy } from "@/lib/rules/policy/schema";
import { CallLog } from "@/lib/rules/run/call-log";
import { toolOf } from "@/lib/rules/run/run-progress";
import { storedStep } from "@/lib/rules/run/stored-step";
import type { Step } from "@/lib/rules/step";
import { graver, type Outcome, type Reason, type Stage } from "@/lib/rules/vocabulary";

const AGENT = "audit";
const MAX_EXCERPT_LENGTH = 160;

export type AuditFinding = Finding & {
  step: string;
  stage: Stage;
  tool?: string;
  /** What the finding points at, with secrets and personal data masked. */
  excerpt?: string;
};

export interface AuditedRun {
  id: string;
  file: string;
  line: number;
  /** The gravest. */
  outcome: Outcome;
  reason?: Reason;
  cycles: number;
  /** How many were judged. A halt ends the run. */
  steps: number;
  findings: AuditFinding[];
}

function excerptOf(masked: JsonObject, { path, span }: Finding): string | undefined {
  if (path === undefined || !(span || /^(?:args|output|content)/.test(path))) return undefined;
  const text = textOf(valueAt(masked, path)).slice(span?.start, span?.end);
  return text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH).toWellFormed()}…` : text || undefined;
}

/** Calls that the conversation went on without. One at the very end may only have been cut off. */
function unansweredCalls(steps: Step[], { history }: OfflineRun) {
  const lastSpoken = steps.findLastIndex(({ stage }) => stage === "observe" || stage === "respond");
  return steps
    .slice(0, Math.max(0, lastSpoken))
    .flatMap((step) => (step.stage === "decide" && history.openPermit(step.id) ? [step] : []));
}

/** The agent was never told of a denial, so making the call is no second fault. Later rules count it as made. */
export const fromTranscript = (step: Step): Step => (step.stage === "act" ? { ...step, fromTranscript: true } : step);

const MAX_OPEN_CONVERSATIONS = 1000;

/** What rules know of each conversation, for runs that are turns of one. */
export const newCallLogs = () => new LRUCache<string, CallLog>({ max: MAX_OPEN_CONVERSATIONS });

/** Judges a run as a server would. No person is there, so a hold is noted and the run goes on as it did. */
export function auditRun(
  { id, file, line, steps, times }: Omit<Transcript, "record">,
  policy: Policy,
  usage?: OfflineUsage,
  callLogs?: ReturnType<typeof newCallLogs>,
  agent?: { name?: string; tags?: string[] },
): AuditedRun {
  const conversation = steps[0]?.conversation;
  const callLog = (conversation && callLogs?.get(conversation)) || new CallLog();
  if (conversation) callLogs?.set(conversation, callLog);
  // A report is passed around, so whatever it quotes is masked.
  const masking: Policy = { ...policy, storedContent: "masked" };
  const tags = agent?.tags ?? (agent?.name === undefined ? undefined : []);
  const offline = Object.assign(new OfflineRun(agent?.name ?? AGENT, policy), {
    usage,
    callLog,
    tags,
    clock: Date.now(),
  });
  const run: AuditedRun = { id, file, line, outcome: "proceed", reason: undefined, cycles: 0, steps: 0, findings: [] };
  const note = (step: Step, { outcome, reason, findings }: Verdict) => {
    if (graver(run.outcome, outcome) !== run.outcome) Object.assign(run, { outcome, reason });
    if (findings.length === 0) return;
    const masked = storedStep(step, masking);
    const where = { step: step.id, stage: step.stage, tool: toolOf(step, offline.history) };
    for (const finding of findings) run.findings.push({ ...where, ...finding, excerpt: excerptOf(masked, finding) });
  };
  for (const step of steps.map(fromTranscript)) {
    const texts = policy.rules && textsAsSent(step, storedStep(step, masking));
    const taking = { now: times.get(step.id), only: lacksContent(step) ? readsNoContent : undefined, texts };
    const judgement = offline.take(step, taking);
    note(step, judgement);
    const approved = judgement.outcome === "hold" ? offline.take(step, { ...taking, approved: true }) : undefined;
    if (approved?.outcome === "halt") note(step, approved);
    run.steps += 1;
    run.cycles = offline.cycles;
    if (run.outcome === "halt") return run;
  }
  for (const call of unansweredCalls(steps, offline)) {
    note(call, verdictOf(lapseFindings(policy, { step: call.id, tool: call.tool })));
  }
  return run;
}
