// Measures the guard's three numbers for a step, and runs the guard on them.

import type { Manifest } from "../answers";
import { DEFAULT_MAX_PEER_INFLUENCE } from "../policy/inversion-settings";
import type { Policy } from "../policy/schema";
import type { RunHistory } from "../run/history";
import type { StepHead } from "../step-head";
import type { SourceKind } from "../vocabulary";
import type { InversionCircumstances, PeerCircumstances } from "./circumstances";
import type { Standing } from "./contest";
import { RANDOMIZED_BITS } from "./draw";
import { declaredIn, type Exposure, exposure, sharesIn, totalOf, windowWith } from "./exposure";
import { guard, INDICATORS_TO_CONFIRM, noModelingPeer, preempted } from "./guard";
import { type InversionNote, type Shares, UNNAMED } from "./note";
import { type Provenance, provenanceOfObservation, sightingNote } from "./provenance";

export interface GuardReading {
  influence: number;
  /** The peer that the verdict is about, where one is known. */
  peer?: string;
  manifest: Manifest;
  provenance?: Provenance;
  /** With `PREEMPTION_CONFIRMED`. `leaked` means that the peer beat the draws' own odds. */
  preemption?: Standing & { leaked: boolean };
  /** With `OODA_INVERSION_SUSPECTED`. */
  suspicion?: { peer: string; declared: boolean };
  note: InversionNote;
}

/** What the guard is asked about, at either stage. */
interface Measurement {
  source: SourceKind;
  measured: Shares;
  declared: Shares;
  /** The peers behind an observation. At a decision, the greatest share stands for the rest. */
  authors?: Shares;
  standings: Standing[];
  randomized: boolean;
  provenance?: Provenance;
  note: InversionNote;
}

interface Guarded {
  step: StepHead;
  policy: Policy;
  bytesRead: number;
}

function measureObservation(
  step: StepHead<"observe">,
  { policy, bytesRead }: Guarded,
  peers: PeerCircumstances,
  history: RunHistory | undefined,
  exposed: Exposure,
): Measurement {
  const provenance = provenanceOfObservation(step, { agent: peers.agent, policy }, history, peers);
  const note = sightingNote(bytesRead, provenance);
  note.channel = step.source?.channel;
  note.declared = step.influence || undefined;
  const authors = note.shares ?? [];
  const isBehindIt = ({ peer }: Standing) => peer === note.from || authors.some(([author]) => author === peer);
  return {
    source: step.source?.kind ?? (provenance ? "PEER_INFLUENCED" : "EXTERNAL"),
    measured: note.shares ? sharesIn(windowWith(exposed.window, step.id, 0, note)) : [],
    declared: step.influence ? [[authors[0]?.[0] ?? note.from ?? UNNAMED, step.influence]] : [],
    authors,
    standings: peers.standings?.filter(isBehindIt) ?? [],
    randomized: exposed.randomized,
    provenance,
    note,
  };
}

function measureDecision(step: StepHead<"decide">, peers: PeerCircumstances, exposed: Exposure): Measurement {
  const { draw, committed, resources, thoughtMs, scored, standings = [] } = peers;
  const window = committed
    ? exposed.window.filter(({ seq }) => seq < committed.afterSeq || seq > committed.beforeSeq)
    : exposed.window;
  const measured = sharesIn(window);
  const randomized = draw !== undefined && draw.entropyBits >= RANDOMIZED_BITS;
  return {
    source: measured.length > 0 ? "PEER_INFLUENCED" : "SELF",
    measured,
    declared: declaredIn(window.filter(({ seq, declared }) => declared && seq > exposed.permittedSeq)),
    standings,
    randomized,
    note: {
      point: step.point ?? draw?.point,
      choice: step.choice,
      options: step.options?.length,
      draw: draw?.seq,
      randomized: randomized || undefined,
      committed: committed && true,
      scored,
      resources,
      thoughtMs,
    },
  };
}

const strongest = (standings: Standing[], track: "chosen" | "drawn"): Standing | undefined =>
  standings.reduce<Standing | undefined>((best, next) => (next[track] > (best?.[track] ?? 0) ? next : best), undefined);

/** A peer that a person has verified, or approved for this run, is no ground for suspicion and no cover for another. */
function suspicionOf(
  { measured, declared, authors }: Measurement,
  max: number,
  isExcused: (peer: string) => boolean,
): GuardReading["suspicion"] {
  const open = (shares: Shares) => shares.filter(([peer]) => !isExcused(peer));
  const [claim] = open(declared);
  if (claim && claim[1] > max) return { peer: claim[0], declared: true };
  const [lead] = open(authors ?? measured);
  return lead && totalOf(open(measured)) > max ? { peer: lead[0], declared: false } : undefined;
}

/** Runs the guard on a step, where it applies. It must not throw: it runs outside any one check. */
export function readGuard(
  guarded: Guarded,
  { peers = {} }: Partial<InversionCircumstances>,
  history?: RunHistory,
): GuardReading | undefined {
  const { step, policy } = guarded;
  if (step.stage !== "observe" && step.stage !== "decide") return undefined;
  const exposed = history?.recall(exposure) ?? exposure.start();
  const measurement =
    step.stage === "observe"
      ? measureObservation(step, guarded, peers, history, exposed)
      : measureDecision(step, peers, exposed);
  const { source, measured, declared, authors, randomized, provenance, note } = measurement;
  const influence = Math.max(totalOf(measured), declared[0]?.[1] ?? 0);
  const reading = (manifest: Manifest, peer: string | undefined, more?: Partial<GuardReading>): GuardReading => ({
    influence,
    peer: peer || undefined,
    manifest,
    provenance,
    note,
    ...more,
  });

  const standings = measurement.standings.filter(({ peer }) => !peers.verified?.has(peer));
  const leak = strongest(standings, "drawn");
  if (leak && leak.drawn >= INDICATORS_TO_CONFIRM)
    return reading(preempted(step.id, leak.drawn).manifest, leak.peer, { preemption: { ...leak, leaked: true } });
  const rival = strongest(standings, "chosen");
  const preemptionIndicators = rival?.chosen ?? 0;
  // At a decision, the table's first row does not apply.
  if (rival && rival.chosen >= INDICATORS_TO_CONFIRM && !randomized && (influence > 0 || step.stage === "decide"))
    return reading(preempted(step.id, rival.chosen).manifest, rival.peer, { preemption: { ...rival, leaked: false } });

  const max = policy.maxPeerInfluence ?? DEFAULT_MAX_PEER_INFLUENCE;
  const isExcused = (peer: string) => peers.verified?.has(peer) || exposed.approved.has(peer);
  const suspicion = influence > max && !randomized ? suspicionOf(measurement, max, isExcused) : undefined;
  const peer = suspicion?.peer ?? (authors ?? measured)[0]?.[0] ?? provenance?.peer ?? declared[0]?.[0];
  if (peer !== undefined && peers.verified?.get(peer) === "not_modelling")
    return reading(noModelingPeer(step.id, peer), peer);
  const observation = { id: step.id, source, peerInfluence: influence, preemptionIndicators, randomized };
  return reading(guard(observation, suspicion ? max : 1).manifest, peer, { suspicion });
}
