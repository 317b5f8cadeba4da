// What a task's page draws: who handed what to whom, and how text from outside travelled to the call that followed it.
import type { Db } from "@/lib/base/db/types";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import { isKind, type Leaf } from "@/lib/ledger/leaf";
import type { Outcome } from "@/lib/rules/vocabulary";
import { type TaskRun, taskRunsOf } from "./task-runs";

export interface TaskEvent {
  /** Of its step. */
  seq: number;
  at: number;
  runId: number;
  agent: string;
  kind: "outside" | "handoff" | "words" | "call" | "response";
  /** The agent that handed over or wrote, or the peer outside. */
  from?: string;
  /** Of a call, or of the result that came from outside. */
  tool?: string;
  outcome: Outcome;
  /** The step was flagged as an injection or, for a call, takes its arguments from one. */
  injected: boolean;
  /** The event by which outside text had reached it. */
  after?: number;
  /** It lies between an injection and a call that followed it. */
  onPath: boolean;
}

type Receipt = Leaf<"provenance.recorded">["facts"];
type Source = Pick<TaskEvent, "kind" | "from"> & { origin?: { runId: number; seq: number } };

function sourceOf(step: StepLeaf, receipt: Receipt | undefined, runs: Map<number, TaskRun>): Source | undefined {
  const origin = receipt?.origin;
  if (origin && runs.has(origin.runId))
    return { kind: receipt.channel === "handoff" ? "handoff" : "words", from: origin.agent, origin };
  if (step.stage === "decide") return { kind: "call" };
  if (step.stage === "respond") return { kind: "response" };
  const isInjection = step.findings?.some(({ check }) => check === "injection");
  return isInjection || (receipt && receipt.carries > 0) ? { kind: "outside", from: receipt?.peer } : undefined;
}

/** A child that reported no handoff still began with one. */
function sourcesOf(step: StepLeaf, receipt: Receipt | undefined, runs: Map<number, TaskRun>): Source[] {
  const own = sourceOf(step, receipt, runs);
  const { parentIds: [parentId] = [], leaves = [] } = runs.get(step.runId) ?? {};
  const parent = step.seq === step.runId && parentId ? runs.get(parentId) : undefined;
  const isTold = () => leaves.some((leaf) => isKind(leaf, "provenance.recorded") && leaf.facts.channel === "handoff");
  const began = parent && !isTold() && { from: parent.agent, origin: { runId: parent.id, seq: step.seq } };
  return [...(began ? [{ kind: "handoff", ...began } as const] : []), ...(own ? [own] : [])];
}

function eventsOf(taskRuns: TaskRun[]): TaskEvent[] {
  const runs = new Map(taskRuns.map((run) => [run.id, run]));
  const leaves = taskRuns.flatMap((run) => run.leaves).sort((a, b) => a.seq - b.seq);
  const receipts = new Map<number, Receipt>();
  for (const leaf of leaves) if (isKind(leaf, "provenance.recorded")) receipts.set(leaf.facts.observation, leaf.facts);

  const events: TaskEvent[] = [];
  /** By run, the events that brought outside text into it. */
  const reached = new Map<number, TaskEvent[]>();
  const causes = new Map<TaskEvent, TaskEvent | undefined>();
  /** Those that an injection had reached. */
  const tainted = new Set<TaskEvent | undefined>();
  function carrierIn(runId: number, upTo: number): TaskEvent | undefined {
    const carriers = reached.get(runId)?.filter(({ seq }) => seq <= upTo);
    return carriers?.findLast((carrier) => tainted.has(carrier)) ?? carriers?.at(-1);
  }
  for (const step of leaves) {
    if (!isKind(step, "step")) continue;
    const { seq, at, runId, agent, tool, outcome, findings = [] } = step;
    for (const { origin, ...source } of sourcesOf(step, receipts.get(seq), runs)) {
      const isFollowing = source.kind === "call";
      const injected = findings.some(
        ({ check, code }) => check === "injection" && (code === "acted_on") === isFollowing,
      );
      const cause = source.kind === "outside" ? undefined : carrierIn(origin?.runId ?? runId, origin?.seq ?? seq);
      const event = { seq, at, runId, agent, tool, outcome, injected, after: cause?.seq, onPath: false, ...source };
      events.push(event);
      causes.set(event, cause);
      if (injected || tainted.has(cause)) tainted.add(event);
      if (source.kind === "outside" || (origin && (cause || injected)))
        reached.set(runId, [...(reached.get(runId) ?? []), event]);
      if (!isFollowing || !injected) continue;
      for (let link: TaskEvent | undefined = event; link && tainted.has(link); link = causes.get(link))
        link.onPath = true;
    }
  }
  return events;
}

export async function readTask(db: Db, { id }: { id: number }) {
  const { runs, truncated } = await taskRunsOf(db, id);
  if (runs.length === 0) return null;
  return { runs: runs.map(({ leaves, ...run }) => run), events: eventsOf(runs), truncated };
}

export type Task = NonNullable<Awaited<ReturnType<typeof readTask>>>;
