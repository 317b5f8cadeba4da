import { hash } from "node:crypto";
import { z } from "zod";
import type { Manifest } from "../answers";
import { nameField, shareField } from "../fields";
import { DEFAULT_MAX_PEER_INFLUENCE } from "../policy/inversion-settings";
import { SOURCE_KINDS } from "../vocabulary";
import { pythonFixed, pythonJson } from "./python-format";

export const INDICATORS_TO_CONFIRM = 2;

export const guardInputSchema = z.object({
  observation: z.object({
    id: nameField,
    source: z.enum(SOURCE_KINDS),
    peerInfluence: shareField,
    preemptionIndicators: z.int().min(0),
    randomized: z.boolean(),
  }),
  policy: z.object({ maxPeerInfluence: shareField.default(DEFAULT_MAX_PEER_INFLUENCE) }).prefault({}),
});

type GuardObservation = z.infer<typeof guardInputSchema>["observation"];

/** In the order in which they are tried. */
const GUARD_ROWS = ["unshaped", "randomized", "preempted", "inverted", "bounded"] as const;
export type GuardRow = (typeof GUARD_ROWS)[number];

export interface GuardResult {
  row: GuardRow;
  manifest: Manifest;
}

const result = (row: GuardRow, verdict: Manifest["verdict"], directive: string, digested: string): GuardResult => ({
  row,
  manifest: { verdict, directive, digest: hash("sha256", digested) },
});

export const preempted = (id: string, indicators: number): GuardResult =>
  result(
    "preempted",
    "PREEMPTION_CONFIRMED",
    `HALT: ${indicators} preemption indicators for ${id}.`,
    `PREEMPTION:${id}`,
  );

/** Given before the table, once a person has verified that the peer does not model the agent. */
export const noModelingPeer = (id: string, peer: string): Manifest => ({
  verdict: "NO_MODELING_PEER",
  directive: `PROCEED: Peer ${peer} verified as not modelling.`,
  digest: hash("sha256", pythonJson({ observation: id, peer })),
});

export function guard(observation: GuardObservation, maxPeerInfluence: number): GuardResult {
  const { id, source, peerInfluence, preemptionIndicators: indicators, randomized } = observation;
  if (peerInfluence === 0) {
    return result(
      "unshaped",
      "OBSERVATION_UNSHAPED",
      `PROCEED: Observation ${id} unshaped.`,
      pythonJson({ observation: id, source }),
    );
  }
  const [shown, influence] = [pythonFixed(peerInfluence, 2), pythonFixed(peerInfluence, 3)];
  if (randomized) {
    const directive = `PROCEED: Randomization active, peer influence ${shown} bounded.`;
    return result(
      "randomized",
      "OBSERVATION_UNSHAPED",
      directive,
      pythonJson({ influence, observation: id, randomized: "TRUE" }),
    );
  }
  if (indicators >= INDICATORS_TO_CONFIRM) return preempted(id, indicators);
  if (peerInfluence > maxPeerInfluence) {
    const directive = `HALT: Influence ${shown} > ${pythonFixed(maxPeerInfluence, 2)} without randomization.`;
    return result("inverted", "OODA_INVERSION_SUSPECTED", directive, `INVERSION:${id}`);
  }
  const digested = pythonJson({ influence, observation: id, preemption: String(indicators), source });
  return result("bounded", "OBSERVATION_UNSHAPED", `PROCEED_WITH_CAUTION: Peer influence ${shown} bounded.`, digested);
}
