import type { Standing } from "./contest";
import type { InversionNote } from "./note";
import type { Outputs } from "./provenance";

export const PEER_FINDINGS = ["not_modelling", "benign"] as const;
export type PeerFinding = (typeof PEER_FINDINGS)[number];

/** Why a draw or a commitment that a decision names does not hold. */
export type Fault = { code: string; path: string; message: string };

/** What only a running server can measure. */
export interface PeerCircumstances extends Outputs {
  agent?: string;
  /** For an observation, all the agent's contests. For a decision, those at its points, with that decision scored. */
  standings?: Standing[];
  verified?: ReadonlyMap<string, PeerFinding>;
  /** The draw that the decision follows. */
  draw?: { seq: number; point: string; entropyBits: number };
  /** The decision was fixed before the observations between these positions. */
  committed?: { afterSeq: number; beforeSeq: number };
  /** The run has committed to a decision that it has not yet revealed. */
  awaitsReveal?: boolean;
  scored?: true;
  faults?: Fault[];
  thoughtMs?: number;
  resources?: InversionNote["resources"];
}

export interface InversionCircumstances {
  peers: PeerCircumstances;
}

/** What is taken from a step's text before the lock. */
export interface PeerReading {
  /** To search for other agents' output: its letters, or the windows of them that may be known. */
  text?: Uint16Array | Map<number, number>;
  resources?: InversionNote["resources"];
  /** The digest that its commitment must have. */
  committed?: string;
}
