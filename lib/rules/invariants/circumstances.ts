import type { JsonObject } from "@/lib/base/json";
import type { Ballots } from "../quorum/ballots";

export interface InvariantCircumstances {
  /** Filled in by the reviews feature. */
  ballots: Ballots;
  /** The fields of an earlier step of the run. Undefined when they were not stored or have been erased. */
  earlierStep(id: string): JsonObject | undefined;
  /** From an adapter that sees the prompt and does not record it. */
  systemPrompt: string;
  /** The run has a parent or a child. */
  hasRelatives: boolean;
}
