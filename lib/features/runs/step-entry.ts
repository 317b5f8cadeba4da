// How a step stands in the ledger, and how to read it back.

import type { JsonObject } from "@/lib/base/json";
import type { Leaf } from "@/lib/ledger/leaf";
import type { ReadEntry } from "@/lib/ledger/read";
import type { Finding } from "@/lib/rules/check";
import type { Cost } from "@/lib/rules/cost";
import type { PastStep } from "@/lib/rules/history";
import type { Manifest } from "@/lib/rules/inversion/guard";
import type { Outcome, Reason, SourceKind, Stage } from "@/lib/rules/vocabulary";

export type StepFacts = {
  /** Present when the agent was only watched. */
  watched?: true;
  /** On a child run's first step. */
  parentRunId?: number;
  /** On the first step of a later turn: the id of its conversation's first run. */
  conversationId?: number;
  source?: SourceKind;
  peer?: string;
  /** The guard's. */
  verdict?: Manifest["verdict"];
  estimate?: Cost;
  /** The leaf's `usage` is an estimate, since the provider did not report it. */
  usageEstimated?: true;
  decision?: string;
  ok?: boolean;
  provider?: string;
  model?: string;
  /** The halt that covered the step. On an `act`, this makes it a late one. */
  halt?: string;
  review?: string;
  /** The checks that the step put to the test, with spaces between. */
  exercised?: string;
  /** The position of the `hold` that this entry answers. */
  resumes?: number;
};

export type StepLeaf = Omit<Leaf, "facts"> & {
  agent: string;
  run: string;
  runId: number;
  step: string;
  stage: Stage;
  outcome: Outcome;
  facts?: StepFacts;
};

export interface StepContent {
  /** The step's own fields, masked as the policy says. */
  step: JsonObject;
  /** Left out where it is the first finding's, or plain "Proceed." */
  message?: string;
  findings?: Finding[];
  manifest?: Manifest;
}

export interface StepAnswer {
  outcome: Outcome;
  reason?: Reason;
  message: string;
  seq: number;
  findings: Finding[];
  review?: string;
  manifest?: Manifest;
  /** With `kill_switch`: which halt, and whether it is a drill's. */
  halt?: { id: string; drill: boolean };
  mode?: "enforce" | "watch";
  /** The policy says that a halt lets this tool finish. */
  interruptible?: false;
}

export const asStepLeaf = (leaf: Leaf): StepLeaf => leaf as StepLeaf;

export function pastStepFromLeaf(leaf: Leaf, notes: PastStep["notes"]): PastStep {
  const { step: id, seq, at, stage, outcome, tool, facts } = asStepLeaf(leaf);
  return {
    id,
    seq,
    at,
    stage,
    outcome,
    tool,
    estimate: facts?.estimate,
    decision: facts?.decision,
    ok: facts?.ok,
    notes,
  };
}

const ERASED = "The content of this step was erased.";

/** The leaf keeps the name and action of each finding even after the content is erased. */
export function findingsOf({ leaf, content }: ReadEntry<StepContent>): Finding[] {
  if (content) return content.findings ?? [];
  return (leaf.findings ?? []).map((finding) => ({
    ...finding,
    reason: leaf.reason ?? "check_failed",
    message: ERASED,
  }));
}

export function answerFromEntry(entry: ReadEntry<StepContent>): StepAnswer {
  const { outcome, reason, seq, facts } = asStepLeaf(entry.leaf);
  const findings = findingsOf(entry);
  const message = entry.content?.message ?? (outcome === "proceed" ? "Proceed." : (findings[0]?.message ?? ERASED));
  return { outcome, reason, message, seq, findings, review: facts?.review, manifest: entry.content?.manifest };
}
