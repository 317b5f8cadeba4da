import type { Cost } from "../run/cost";

/** What came of putting one rule in plain words to a model. It is kept in the content of the step's entry. */
export interface ModelAnswer {
  rule: string;
  /** A digest of the rule's words, upstream and model. An answer serves only the same question. */
  question: string;
  /** The position of the latest earlier step that the model was told of, or 0. */
  upTo: number;
  model?: string;
  /** `unknown` is the model's own word. With `none`, it gave no answer that could be read. */
  answer: "yes" | "no" | "unknown" | "none";
  /** The model's, or else why it gave no answer. */
  reason: string;
  /** As far as the upstream reported it and the model has a price. */
  cost?: Partial<Cost>;
  /** The position of the entry that first recorded it, and has its cost. */
  reuses?: number;
}

export const costOfAnswers = (answers: ModelAnswer[]): Cost => ({
  tokens: answers.reduce((sum, { cost }) => sum + (cost?.tokens ?? 0), 0),
  microUsd: answers.reduce((sum, { cost }) => sum + (cost?.microUsd ?? 0), 0),
});
