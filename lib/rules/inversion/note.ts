// What the inversion check leaves beside a step, for later steps and for rebuilding what is held in memory.
import type { PastStep } from "../run/history";

/** For each peer, the part of something that is theirs, from 0 to 1. The greatest comes first. */
export type Shares = [peer: string, share: number][];

/** Stands in for a peer that was declared without a name. */
export const UNNAMED = "";

export type OutputNote = {
  prints: number[];
  /** The peers' influence on the run that wrote it. */
  inherited?: Shares;
  /** Peers that the run had read from. */
  heard?: string[];
};

export type InversionNote = {
  /** Of an observation, or of what a tool that a peer writes to returned. */
  bytes?: number;
  channel?: string;
  from?: string;
  shares?: Shares;
  declared?: number;
  /** It repeats what the act before it returned. */
  restates?: true;
  /** The peer whose influence was let pass, because the next decision was committed. */
  deferred?: string;

  /** Of a decision, where they are not the defaults. */
  point?: string;
  choice?: string;
  /** It named a choice, which was erased with its content. */
  choiceErased?: true;
  options?: number;
  /** The position of the draw that it followed. */
  draw?: number;
  randomized?: true;
  committed?: true;
  /** It has been counted in its contests. */
  scored?: true;
  resources?: [argument: string, digest: string][];
  /** With `resources`: how long after the last thing that its run read it was made. */
  thoughtMs?: number;

  /** The peer that an approval of this step would cover. */
  suspect?: string;
  /** What is flagged only once in a run. */
  flagged?: string[];
  output?: OutputNote;
};

export const noteOf = ({ notes }: Pick<PastStep, "notes">): InversionNote => (notes.inversion ?? {}) as InversionNote;
