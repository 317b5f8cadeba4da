// Measures, on live steps, what the guard cannot take an agent's word for.

import { isSeenWith } from "@/lib/features/fleet/teams/sight";
import type { Participant, Participation, PendingStep, RecordedStep } from "@/lib/features/runs/participant";
import type { PeerCircumstances, PeerReading } from "@/lib/rules/inversion/circumstances";
import { noteOf, UNNAMED } from "@/lib/rules/inversion/note";
import { provenanceOfObservation, provenanceOfResult } from "@/lib/rules/inversion/provenance";
import type { Policy } from "@/lib/rules/policy/schema";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { toolOf } from "@/lib/rules/run/run-progress";
import { ANOTHER_TEAM } from "@/lib/rules/scope";
import type { Source } from "@/lib/rules/step";
import type { StepHead } from "@/lib/rules/step-head";
import { allows } from "@/lib/rules/vocabulary";
import { awaitsReveal } from "./commitments";
import { alertIfUntold } from "./contests";
import { revealSeed } from "./draws";
import { authorsOf } from "./origins";
import { outputs } from "./outputs";
import { recordProvenance } from "./record-provenance";
import { standingView, verifiedPeers } from "./standing";
import { type MeasuredDecision, measureDecision, recordDecision } from "./watch-decision";

/**
 * Influence crosses a handoff between teams, and the name of the outsider behind it does not. A peer that the agent
 * has a contest with or a verification of keeps its name, by which those apply.
 */
async function peerNamesFor({ tx, agent, roster }: PendingStep): Promise<PeerCircumstances["nameOf"]> {
  const { standings = [], verifications = [] } = (await tx.view(standingView)).get(agent.name) ?? {};
  const isKnown = (peer: string) =>
    peer === UNNAMED || roster.has(peer) || [...standings, ...verifications].some((known) => known.peer === peer);
  return (peer, author) => (isSeenWith(agent, roster.get(author)) || isKnown(peer) ? peer : ANOTHER_TEAM);
}

async function matchOutputs(
  pending: PendingStep,
  text: PeerReading["text"],
  source: Source | undefined,
): Promise<PeerCircumstances> {
  const [agent, index] = [pending.agent.name, await outputs.read(pending.tx)];
  const quoted = text && index.match(agent, text);
  const authors = quoted || source?.origin ? await authorsOf(pending, quoted, source) : undefined;
  const nameOf = authors || index.inherited.size > 0 ? await peerNamesFor(pending) : undefined;
  return { agent, inherited: index.inherited, nameOf, ...authors };
}

function watchObservation(step: StepHead<"observe">, { text }: PeerReading): Participation {
  let hasReceipt = false;
  return {
    async circumstances(pending) {
      const { tx, agent, history } = pending;
      const peers = await matchOutputs(pending, text, step.source);
      if (!step.influence && !provenanceOfObservation(step, { policy: agent.policy }, history, peers)) return { peers };
      const earlier = history.step(step.id);
      hasReceipt = earlier !== undefined && noteOf(earlier).from !== undefined;
      const standing = (await tx.view(standingView)).get(agent.name);
      peers.standings = standing?.standings;
      peers.verified = standing && verifiedPeers(standing, tx.now);
      peers.awaitsReveal = await awaitsReveal(tx.db, agent.name, step.run);
      return { peers };
    },
    recorded({ tx, agent }, { leaf, judgement: { guard } }) {
      if (guard?.provenance && !hasReceipt) recordProvenance(tx, leaf, guard.provenance, guard.note);
      return guard?.preemption && alertIfUntold(tx, agent.name, guard.preemption);
    },
  };
}

async function watchOutput({ tx }: PendingStep, { leaf, judgement }: RecordedStep): Promise<void> {
  const { output } = noteOf(judgement);
  const { agent, runId, seq, outcome } = leaf;
  if (output && allows(outcome)) (await outputs.read(tx)).add({ agent, runId, seq }, output);
}

function watchDecision(step: StepHead<"decide">, reading: PeerReading): Participation {
  let measured: MeasuredDecision | undefined;
  return {
    async circumstances(pending) {
      measured = await measureDecision(pending, step, reading);
      return { peers: measured.peers };
    },
    async recorded(pending, recorded) {
      // With no reading, a halt or an earlier hold answered, and the decision was not judged.
      const { guard } = recorded.judgement;
      if (!measured || !guard) return;
      await recordDecision(pending, measured, recorded.leaf);
      if (guard.preemption) await alertIfUntold(pending.tx, pending.agent.name, guard.preemption);
      await watchOutput(pending, recorded);
    },
  };
}

function watchAct(step: StepHead<"act">, policy: Policy, reading: PeerReading): Participation {
  const { text } = reading;
  let peers: PeerCircumstances = {};
  return {
    async circumstances(pending) {
      const tool = toolOf(step, pending.history);
      const isOfPeer = step.source?.origin || (tool !== undefined && text && toolPolicy(policy, tool)?.peer);
      if (isOfPeer) peers = await matchOutputs(pending, text, step.source);
      return { peers };
    },
    async recorded(pending, { leaf, judgement }) {
      const { tx, agent, history } = pending;
      const provenance = (text || peers.origin) && provenanceOfResult(leaf.tool, { agent: agent.name, policy }, peers);
      if (provenance) recordProvenance(tx, leaf, provenance, noteOf(judgement));
      const decision = step.decision === undefined ? undefined : history.step(step.decision);
      const draw = decision && noteOf(decision).draw;
      if (draw !== undefined) await revealSeed(tx, draw, leaf.runId, step.decision);
    },
  };
}

export const watchPeers: Participant = (step, { policy }, _store, { peers }) => {
  if (step.stage === "observe") return watchObservation(step, peers);
  if (step.stage === "decide") return watchDecision(step, peers);
  if (step.stage === "act") return watchAct(step, policy, peers);
  return step.stage === "respond" ? { recorded: watchOutput } : {};
};
