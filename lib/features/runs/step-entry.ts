// How a step stands in the ledger, and how to read it back.

import type { Entry } from "@/lib/base/db/types";
import { canonicalJson, type JsonObject } from "@/lib/base/json";
import { expectKind, type Leaf } from "@/lib/ledger/leaf";
import { decodeEntry, type ReadEntry } from "@/lib/ledger/read";
import type { Manifest } from "@/lib/rules/answers";
import type { Finding } from "@/lib/rules/checks/check";
import type { ModelAnswer } from "@/lib/rules/checks/model-answer";
import { countTexts, withIntegersAsText } from "@/lib/rules/large-integers";
import type { PastStep } from "@/lib/rules/run/history";
import type { StepAnswer } from "./answers";

export type StepLeaf = Leaf<"step">;

export interface StepContent {
  /** The step's own fields, masked as the policy says. */
  step: JsonObject;
  /** Left out where it is the first finding's, or plain "Proceed." */
  message?: string;
  findings?: Finding[];
  manifest?: Manifest;
  answers?: ModelAnswer[];
}

export type StepEntry = ReadEntry<StepContent, StepLeaf>;

export function decodeStep(row: Pick<Entry, "leaf" | "content">): StepEntry {
  const { leaf, content } = decodeEntry<StepContent>(row);
  return { leaf: expectKind(leaf, "step"), content };
}

/** A step's stored fields as canonical JSON, written before its verdict is known. */
export interface WrittenStep {
  text: string;
  largeIntegers: number[] | undefined;
}

export function writeStep(stored: JsonObject): WrittenStep {
  const { step, largeIntegers } = withIntegersAsText({ step: stored });
  return { text: canonicalJson(step), largeIntegers };
}

/** It sorts last in a step's content, and no finding has an object of that name. So the rest can be handled without it. */
const STEP_FIELD = '"step":';

export function writeContent(verdict: Omit<StepContent, "step">, { text, largeIntegers }: WrittenStep): string {
  const before = largeIntegers ? countTexts(verdict) : 0;
  const start = canonicalJson({ largeIntegers: largeIntegers?.map((place) => before + place), ...verdict });
  return `${start.slice(0, -1)}${start === "{}" ? "" : ","}${STEP_FIELD}${text}}`;
}

/** The entry with none of the step's own fields, which may be megabytes. */
export function decodeVerdict({ leaf, content }: Pick<Entry, "leaf" | "content">): StepEntry {
  const start = content?.slice(0, content.indexOf(`${STEP_FIELD}{`));
  return decodeStep({ leaf, content: start === undefined ? null : `${start}${STEP_FIELD}{}}` });
}

export function pastStepFromLeaf(leaf: StepLeaf, notes: PastStep["notes"]): PastStep {
  const { step: id, seq, at, stage, outcome, tool, facts } = leaf;
  const { estimate, decision, ok } = facts ?? {};
  return { id, seq, at, stage, outcome, tool, estimate, decision, ok, notes };
}

/** Neither is a step of its own, so checks see them as an orientation that says nothing. */
export function pastStepOfTwin(leaf: Leaf<"step.repeated" | "permit.replaced">): PastStep {
  const { step: id = "", seq, at, tool } = leaf;
  const named = leaf.kind === "step.repeated" ? { id, tool, standsFor: leaf.facts.of } : { id: "", decision: id };
  return { seq, at, stage: "orient", outcome: "proceed", notes: {}, ...named };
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

export function answerFromEntry(entry: StepEntry): StepAnswer {
  const { outcome, reason, seq, facts } = entry.leaf;
  const findings = findingsOf(entry);
  const message = entry.content?.message ?? (outcome === "proceed" ? "Proceed." : (findings[0]?.message ?? ERASED));
  return { outcome, reason, message, seq, findings, review: facts?.review, manifest: entry.content?.manifest };
}
