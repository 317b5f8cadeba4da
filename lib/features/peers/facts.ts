// What this feature's entries record in their leaves.
import type { Track } from "@/lib/rules/inversion/contest";
import type { Basis } from "@/lib/rules/inversion/provenance";
import type { SourceKind, Stage } from "@/lib/rules/vocabulary";

export const MEASURER = "system:inversion";

/** Of `provenance.recorded`. */
export type ProvenanceFacts = {
  /** The position of the step that it is about. */
  observation: number;
  stage: Stage;
  source: SourceKind;
  channel?: string;
  peer: string;
  basis: Basis;
  /** The salted digest of the step's stored content. */
  digest?: string;
  bytes: number;
  teammate?: true;
  /** The part of it that counts as outside influence. */
  carries: number;
  origin?: { agent: string; runId: number; seq: number; letters: number };
};

/** Why a peer's action does not count. */
export type Discount = "reaction" | "repeated";

/** Of `preemption.scored`. */
export type ReceiptFacts = {
  contest: number;
  peer: string;
  point: string;
  track: Track;
  decisionSeq: number;
  /** The position of the report, or of the peer's own act. */
  actionSeq: number;
  matched: boolean;
  /** How far ahead of the decision the action was. */
  leadMs: number;
  chance: number;
  discount?: Discount;
  /** The odds against chance on this track afterwards, as a power of ten. */
  evidence: number;
  indicators: number;
};

export type ReceiptContent = { choice: string; anticipates: string };
