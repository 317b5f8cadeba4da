import type { RunHistory } from "../history";
import { DEFAULT_MAX_PEER_INFLUENCE } from "../policy/inversion-settings";
import type { Policy } from "../policy/schema";
import type { Step } from "../step";
import { guard, type Manifest } from "./guard";

export type InversionCircumstances = Record<never, never>;

export interface GuardReading {
  influence: number;
  /** The peer with the most influence, where one is known. */
  peer?: string;
  manifest: Manifest;
}

/** Runs the guard on a step, where it applies. It must not throw: it runs outside any one check. */
export function readGuard(
  step: Step,
  policy: Policy,
  _measured: Partial<InversionCircumstances>,
  _history?: RunHistory,
): GuardReading | undefined {
  if (step.stage !== "observe" || step.influence === undefined) return undefined;
  const source = step.source?.kind ?? "EXTERNAL";
  const observation = {
    id: step.id,
    source,
    peerInfluence: step.influence,
    preemptionIndicators: 0,
    randomized: false,
  };
  const { manifest } = guard(observation, policy.maxPeerInfluence ?? DEFAULT_MAX_PEER_INFLUENCE);
  return { influence: step.influence, peer: step.source?.peer, manifest };
}
