// Measures, on live steps, what the guard cannot take an agent's word for.

import type { Participant, Participation, PendingStep, RecordedStep } from "@/lib/features/runs/participant";
import type { Store } from "@/lib/ledger/store";
import type { PeerCircumstances } from "@/lib/rules/inversion/circumstances";
import { lettersIn } from "@/lib/rules/inversion/fingerprints";
import { noteOf } from "@/lib/rules/inversion/note";
import { provenanceOfObservation, provenanceOfResult } from "@/lib/rules/inversion/provenance";
import type { Policy } from "@/lib/rules/policy/schema";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { toolOf } from "@/lib/rules/run/run-progress";
import type { StepAt } from "@/lib/rules/step";
import { allows } from "@/lib/rules/vocabulary";
import { awaitsReveal } from "./commitments";
import { alertIfUntold } from "./contests";
import { revealSeed } from "./draws";
import { outputIndex, rememberOutput } from "./outputs";
import { recordProvenance } from "./record-provenance";
import { recordMoves, resourcesOf } from "./resources";
import { standingView, verifiedPeers } from "./standing";
import { type MeasuredDecision, measureDecision, recordDecision } from "./watch-decision";

async function matchOutputs({ tx, agent }: PendingStep, letters: Uint16Array): Promise<PeerCircumstances> {
  const index = await outputIndex(tx);
  return { agent: agent.name, match: index.match(agent.name, letters), inherited: index.inherited };
}

function watchObservation(step: StepAt<"observe">): Participation {
  const letters = lettersIn(step.content);
  let hasReceipt = false;
  return {
    async circumstances(pending) {
      const { tx, agent, history } = pending;
      const peers = await matchOutputs(pending, letters);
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

function watchOutput({ tx }: PendingStep, { leaf, judgement }: RecordedStep): Promise<void> | undefined {
  const { output } = noteOf(judgement);
  return output && allows(leaf.outcome) ? rememberOutput(tx, leaf, output) : undefined;
}

function watchDecision(step: StepAt<"decide">, store: Store): Participation {
  let measured: MeasuredDecision | undefined;
  return {
    async circumstances(pending) {
      measured = await measureDecision(store, pending, step);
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

function watchAct(step: StepAt<"act">, policy: Policy, store: Store): Participation {
  // Its tool is known only under the lock.
  const mayBeOfPeer = step.output !== undefined && Object.values(policy.tools ?? {}).some(({ peer }) => peer);
  const letters = mayBeOfPeer ? lettersIn(step.output ?? null) : undefined;
  let peers: PeerCircumstances = {};
  return {
    async circumstances(pending) {
      const tool = toolOf(step, pending.history);
      if (tool !== undefined && letters && toolPolicy(policy, tool)?.peer) peers = await matchOutputs(pending, letters);
      return { peers };
    },
    async recorded(pending, { leaf, judgement }) {
      const { tx, agent, roster, history } = pending;
      const provenance = letters && provenanceOfResult(leaf.tool, { agent: agent.name, policy }, peers);
      if (provenance) recordProvenance(tx, leaf, provenance, noteOf(judgement));
      const decision = step.decision === undefined ? undefined : history.step(step.decision);
      const { draw, resources } = decision
        ? noteOf(decision)
        : { draw: undefined, resources: resourcesOf(store, roster, leaf.tool ?? "", step.args) };
      if (draw !== undefined) await revealSeed(tx, draw, leaf.runId, step.decision);
      if (resources) await recordMoves(pending, leaf, resources);
    },
  };
}

export const watchPeers: Participant = (step, { policy }, store) => {
  if (step.stage === "observe") return watchObservation(step);
  if (step.stage === "decide") return watchDecision(step, store);
  if (step.stage === "act") return watchAct(step, policy, store);
  return step.stage === "respond" ? { recorded: watchOutput } : {};
};
