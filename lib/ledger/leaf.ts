// The ledger's format, version 1. docs/ledger.md describes it. It is frozen: new facts go in `facts`.

import type { Layer } from "@/lib/base/layers";
import { fromStored } from "@/lib/base/parse";
import type { Action, Outcome, Reason, Stage } from "@/lib/rules/vocabulary";
import type { Facts } from "./facts";
import { type EntryKind, type KindPattern, type KindsIn, matches } from "./kinds";

export const LEAF_VERSION = 1;

/** `local` is the command line working on the store, named after the account that ran it. */
export type Actor = `${"person" | "agent" | "system" | "local"}:${string}`;

export type LeafFinding = { check: string; action: Action; wouldHave?: Action; code?: string };

/** What the ledger gives every entry. */
export interface Assigned {
  v: typeof LEAF_VERSION;
  seq: number;
  at: number;
  /** Hex SHA-256 of the salt followed by the content. */
  contentDigest?: string;
}

interface Fields {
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
}

type StepFields = Required<Pick<Fields, "agent" | "run" | "runId" | "step" | "stage" | "outcome">>;

type EntryByKind = {
  [Kind in EntryKind]: Fields & { kind: Kind } & (Kind extends "step" ? StepFields : unknown) &
    (undefined extends Facts[Kind] ? { facts?: Facts[Kind] } : { facts: Facts[Kind] });
};

/** What an operation appends. */
export type NewEntry<Pattern extends KindPattern = EntryKind> = EntryByKind[KindsIn<Pattern>];

/** Comparing its `kind` narrows its `facts`. */
export type Leaf<Pattern extends KindPattern = EntryKind> = Assigned & NewEntry<Pattern>;

type NamesIn<Value> = Value extends object ? keyof Value : never;
type StrayFacts<Entry> = Entry extends { kind: infer Kind extends EntryKind; facts?: infer Given }
  ? Exclude<NamesIn<Given>, NamesIn<Facts[Kind]>>
  : never;

/** Refuses a field or a fact that its kind lacks. By itself TypeScript does that only in a literal, and not in a spread. */
export type Exact<Entry, OtherFields = never> = Entry & {
  [Name in Exclude<NamesIn<Entry>, keyof NewEntry | OtherFields>]?: never;
} & { facts?: { [Name in StrayFacts<Entry>]?: never } };

export const parseLeaf = (text: string): Leaf => fromStored<Leaf>(text);

export const isKind = <Pattern extends KindPattern>(leaf: Leaf, ...patterns: Pattern[]): leaf is Leaf & Leaf<Pattern> =>
  patterns.some((pattern) => matches(leaf.kind, pattern));

/** For a leaf whose kind is known from where it was found. */
export function expectKind<Pattern extends KindPattern>(leaf: Leaf, ...patterns: Pattern[]): Leaf<Pattern> {
  if (isKind(leaf, ...patterns)) return leaf;
  throw new Error(`Entry ${leaf.seq} is ${leaf.kind}, where the store should have ${patterns.join(" or ")}.`);
}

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
