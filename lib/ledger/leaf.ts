// The ledger's format, version 1. docs/ledger.md describes it. It is frozen: new facts go in `facts`.

import type { JsonObject } from "@/lib/base/json";
import type { Layer } from "@/lib/base/layers";
import { fromStored } from "@/lib/base/parse";
import type { Action, Outcome, Reason, Stage } from "@/lib/rules/vocabulary";

export const LEAF_VERSION = 1;

/** `local` is the command line working on the store, named after the account that ran it. */
export type Actor = `${"person" | "agent" | "system" | "local"}:${string}`;

/** A subject and what happened to it, such as `halt.released`; or `step`. */
export type EntryKind = "step" | `${string}.${string}`;

export type LeafFinding = { check: string; action: Action; wouldHave?: Action; code?: string };

export interface Leaf {
  v: typeof LEAF_VERSION;
  seq: number;
  at: number;
  kind: EntryKind;
  actor: Actor;
  agent?: string;
  run?: string;
  /** The position of the run's first step. */
  runId?: number;
  step?: string;
  instance?: string;
  stage?: Stage;
  tool?: string;
  outcome?: Outcome;
  reason?: Reason;
  layer?: Layer;
  findings?: LeafFinding[];
  usage?: { tokens: number; microUsd: number };
  influence?: number;
  /** The versions that judged a step. 0 means that none was set. */
  policy?: { fleet: number; agent: number };
  /** What else the kind records. It can never be erased, so free text belongs in the content. */
  facts?: JsonObject;
  /** Hex SHA-256 of the salt followed by the content. */
  contentDigest?: string;
}

export const parseLeaf = (text: string): Leaf => fromStored<Leaf>(text);

export const actorName = (actor: string): string => actor.slice(actor.indexOf(":") + 1);

/** The columns that copy a leaf's fields. */
export function columnsOf(leaf: Leaf) {
  return {
    seq: leaf.seq,
    at: leaf.at,
    kind: leaf.kind,
    actor: leaf.actor,
    agent: leaf.agent ?? null,
    runId: leaf.runId ?? null,
    stage: leaf.stage ?? null,
    outcome: leaf.outcome ?? null,
    reason: leaf.reason ?? null,
  };
}
