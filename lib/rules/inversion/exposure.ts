// What a run has lately been exposed to, and whose it was.
import { defineRecollection, type PastStep } from "../run/history";
import { allows } from "../vocabulary";
import { type InversionNote, noteOf, type Shares, UNNAMED } from "./note";

const OBSERVATIONS_IN_WINDOW = 20;
const MAX_PEERS_HEARD = 32;
const MAX_INHERITED_PEERS = 8;

export interface Sighting {
  id: string;
  seq: number;
  bytes: number;
  shares?: Shares;
  /** The agent's own figure, and the peer that it is about. */
  declared?: Shares[number];
}

export interface Exposure {
  window: Sighting[];
  heard: Set<string>;
  /** Whether the latest decision was. */
  randomized: boolean;
  /** The position of the latest permit that answered for all that came before it. */
  permittedSeq: number;
  /** The time of the latest observation or result. */
  readAt: number | undefined;
  /** The peer whose influence was let pass for a decision that has not come yet. */
  deferred?: string;
  flagged: Set<string>;
  /** Held steps, with the peer that their approval would cover. */
  awaiting: Map<string, string>;
  approved: Set<string>;
}

/** The window after one more sighting. A held observation that is sent again keeps its place. */
export function windowWith(window: Sighting[], id: string, seq: number, note: InversionNote): Sighting[] {
  if (window.some((sighting) => sighting.id === id)) return window;
  const { bytes = 0, shares, declared, from = UNNAMED, restates } = note;
  const earlier = restates ? window.slice(0, -1) : window.slice(1 - OBSERVATIONS_IN_WINDOW);
  earlier.push({ id, seq, bytes, shares, declared: declared ? [shares?.[0]?.[0] ?? from, declared] : undefined });
  return earlier;
}

function followReview({ awaiting, approved }: Exposure, { id, outcome }: PastStep, suspect: string | undefined): void {
  const awaited = awaiting.get(id);
  if (awaited !== undefined && allows(outcome)) approved.add(awaited);
  if (outcome !== "hold") awaiting.delete(id);
  else if (suspect !== undefined) awaiting.set(id, suspect);
}

export const exposure = defineRecollection<Exposure>("exposure", {
  start: () => ({
    window: [],
    heard: new Set(),
    randomized: false,
    permittedSeq: 0,
    readAt: undefined,
    flagged: new Set(),
    awaiting: new Map(),
    approved: new Set(),
  }),
  add(state, step) {
    const note = noteOf(step);
    if (step.stage === "observe" || step.stage === "act") state.readAt = step.at;
    // A held observation has reached the agent. A denied one, it has been told to drop.
    if (step.outcome === "deny" && step.stage === "observe")
      state.window = state.window.filter(({ id }) => id !== step.id);
    else if (note.bytes !== undefined) state.window = windowWith(state.window, step.id, step.seq, note);
    if (note.from && state.heard.size < MAX_PEERS_HEARD) state.heard.add(note.from);
    if (step.stage === "decide") {
      state.randomized = note.randomized === true && allows(step.outcome);
      if (allows(step.outcome)) state.deferred = undefined;
      if (allows(step.outcome) && !note.committed) state.permittedSeq = step.seq;
    }
    state.deferred ??= note.deferred;
    for (const key of note.flagged ?? []) state.flagged.add(key);
    followReview(state, step, note.suspect);
  },
});

const greatestFirst = (shares: Shares): Shares => shares.toSorted((a, b) => b[1] - a[1]);

/** Each peer's share of the bytes. Empty observations weigh a byte, so that there is always a whole. */
export function sharesIn(window: Sighting[]): Shares {
  if (!window.some(({ shares }) => shares)) return [];
  const byPeer = new Map<string, number>();
  let total = 0;
  for (const { bytes, shares = [] } of window) {
    const weight = Math.max(1, bytes);
    total += weight;
    for (const [peer, share] of shares) byPeer.set(peer, (byPeer.get(peer) ?? 0) + share * weight);
  }
  return greatestFirst([...byPeer].map(([peer, bytes]) => [peer, bytes / total]));
}

/** Rounded, so that shares which add up to the threshold are not above it. */
export const totalOf = (shares: Shares): number =>
  shares.length === 0 ? 0 : Math.min(1, Number(shares.reduce((sum, [, share]) => sum + share, 0).toPrecision(12)));

export const declaredIn = (sightings: Sighting[]): Shares =>
  greatestFirst(sightings.flatMap(({ declared }) => (declared ? [declared] : [])));

/** The peers' influence on a run, which whatever it writes now inherits. */
export function influenceIn({ window }: Exposure): Shares {
  const [measured, declared] = [sharesIn(window), declaredIn(window).slice(0, 1)];
  return (totalOf(declared) > totalOf(measured) ? declared : measured).slice(0, MAX_INHERITED_PEERS);
}
