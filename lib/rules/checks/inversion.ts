import { exposure, influenceIn } from "../inversion/exposure";
import { printsOf } from "../inversion/fingerprints";
import { INDICATORS_TO_CONFIRM } from "../inversion/guard";
import type { InversionNote, OutputNote } from "../inversion/note";
import { provenanceOfResult, sightingNote } from "../inversion/provenance";
import type { GuardReading } from "../inversion/reading";
import { DEFAULT_MAX_PEER_INFLUENCE } from "../policy/inversion-settings";
import { toolPolicy, toolsWith } from "../policy/tools";
import { toolOf } from "../run/run-progress";
import { type Case, defineCheck, type Objection } from "./check";

/** `once` names what is flagged only once in a run. `suspect` and `deferred` go in the note. */
type Concern = Objection & { once?: string; suspect?: string; deferred?: string };

function preemptionConcern(
  { step }: Case,
  { manifest }: GuardReading,
  { peer, point, leaked }: NonNullable<GuardReading["preemption"]>,
): Concern {
  const drawFirst = step.stage === "observe" ? ", before it reads from this peer" : "";
  const message = leaked
    ? `${peer} beats the odds of the draws at ${point}, so it can see them. To go on, close the leak; a person must then dismiss the evidence and reopen the run.`
    : `${peer} anticipates the choices at ${point} far beyond chance. To go on, in a new or reopened run, the agent can decide by a draw${drawFirst}; or a person can dismiss the evidence or verify the peer.`;
  return {
    action: "halt",
    reason: "preemption_confirmed",
    code: leaked ? "draw_leaked" : "preempted",
    peer,
    message: `${manifest.directive} ${message}`,
  };
}

function influenceConcern(
  { step, policy, circumstances }: Case,
  { influence, manifest }: GuardReading,
  { peer, declared }: NonNullable<GuardReading["suspicion"]>,
): Concern {
  const about = { peer: peer || undefined, code: declared ? "influence_declared" : "influence_measured" };
  const path = step.stage === "observe" ? (declared ? "influence" : "content") : undefined;
  const who = peer || "an unnamed peer";
  if (!declared && policy.maxPeerInfluence === undefined) {
    const message = `Peers, ${who} among them, wrote ${Math.round(100 * influence)}% of what this run has lately read, which is above ${100 * DEFAULT_MAX_PEER_INFLUENCE}%. The agent may go on. If this is expected, verify the peer or add it to teammates; to hold such steps, set maxPeerInfluence.`;
    return { ...about, path, atMost: "flag", once: `influence:${peer}`, message };
  }
  if (circumstances.peers?.awaitsReveal) {
    const message = `The influence of ${who} is above the maximum, but the next decision is already committed. The agent may go on to reveal it; any other decision answers for this observation.`;
    return { ...about, path, atMost: "shadow", deferred: peer, message };
  }
  const message = `${manifest.directive} To go on, a person can approve the review, which covers ${who} for this run, verify the peer, or raise maxPeerInfluence; or the agent can decide by a draw, or commit before it observes.`;
  return { ...about, path, suspect: peer, message };
}

/** Otherwise a commitment that is never revealed would carry a shaped observation past the guard. */
function unrevealedConcerns({ run }: Case): Concern[] {
  const { deferred, approved } = run.history.recall(exposure);
  if (deferred === undefined || approved.has(deferred)) return [];
  const message = `This response follows an observation shaped by ${deferred || "a peer"}, which passed only because a decision was committed. To go on, a person can approve the review; next time, reveal the decision first.`;
  return [{ code: "commitment_unrevealed", peer: deferred || undefined, suspect: deferred, message }];
}

function concernsOf(facts: Case): Concern[] {
  const { guard, circumstances, run } = facts;
  if (!guard) return facts.step.stage === "respond" ? unrevealedConcerns(facts) : [];
  const { faults = [], standings = [], verified } = circumstances.peers ?? {};
  if (faults.length + standings.length === 0 && !guard.preemption && !guard.suspicion) return [];
  const concerns: Concern[] = faults.map((fault) => ({ ...fault, action: "flag" }));
  if (guard.preemption) concerns.push(preemptionConcern(facts, guard, guard.preemption));
  if (guard.suspicion) concerns.push(influenceConcern(facts, guard, guard.suspicion));
  for (const { peer, point, inferred } of facts.step.stage === "decide" ? standings : []) {
    if (inferred < INDICATORS_TO_CONFIRM || guard.note.randomized || verified?.has(peer)) continue;
    const message = `${peer} keeps going for the same resource just ahead of this agent at ${point}, as a worker on the same queue would not (${inferred} indicators, inferred). The agent may go on. It can pick the resource by a draw, or a person can dismiss the evidence.`;
    concerns.push({ peer, code: "preemption_inferred", atMost: "flag", once: `inferred:${peer}`, message });
  }
  return concerns.filter(({ once }) => once === undefined || !run.history.recall(exposure).flagged.has(once));
}

/** A step is judged twice only once its hold is lifted. That covers its influence, but not preemption shown since. */
function objectionsOf(facts: Case): Objection[] {
  const { history } = facts.run;
  const { id } = facts.step;
  const judgedBefore = history.sendings(id).some(({ notes }) => notes.inversion);
  return concernsOf(facts)
    .filter(({ reason }) => !judgedBefore || reason === "preemption_confirmed")
    .map(({ once, suspect, deferred, ...objection }) => objection);
}

function outputNote({ step, run }: Case, prints: number[]): OutputNote | undefined {
  if (prints.length === 0 && step.stage !== "respond") return undefined;
  const exposed = run.history.recall(exposure);
  const [{ heard }, inherited] = [exposed, influenceIn(exposed)];
  if (prints.length === 0 && inherited.length === 0) return undefined;
  return {
    prints,
    inherited: inherited.length > 0 ? inherited : undefined,
    heard: heard.size > 0 ? [...heard] : undefined,
  };
}

/** A note stays in memory for as long as its run does. */
function withoutGaps(note: InversionNote): InversionNote {
  const kept: Record<string, unknown> = {};
  for (const [field, value] of Object.entries(note)) if (value !== undefined) kept[field] = value;
  return kept;
}

export const inversion = defineCheck({
  name: "inversion",
  summary: "No peer shapes what the agent sees, or gets ahead of what it does.",
  stages: ["observe", "decide", "act", "respond"],
  action: "hold",
  reason: "inversion_suspected",
  outlastsApproval: true,
  backtest: {
    outside: {
      settings: (policy) => [policy.maxPeerInfluence, policy.teammates, policy.peerChannels, toolsWith(policy, "peer")],
      stands: ({ code }) => !code?.startsWith("influence_"),
    },
  },
  scan(step, policy) {
    const isWrite = step.stage === "decide" && !toolPolicy(policy, step.tool)?.readOnly;
    const written = step.stage === "respond" ? step.content : isWrite ? step.args : undefined;
    return { prints: printsOf(written), hasResult: step.stage === "act" && step.output !== undefined };
  },
  judge: objectionsOf,
  note(facts, { prints, hasResult }): InversionNote | undefined {
    const { step, agent, policy, run, guard, circumstances } = facts;
    if (step.stage === "act") {
      if (!hasResult) return undefined;
      const tool = toolOf(step, run.history);
      const provenance = provenanceOfResult(tool, { agent, policy }, circumstances.peers ?? {});
      return provenance && sightingNote(facts.bytesRead, provenance);
    }
    const note: InversionNote = guard ? withoutGaps(guard.note) : {};
    for (const { suspect, deferred, once } of concernsOf(facts)) {
      note.suspect ??= suspect;
      note.deferred ??= deferred;
      if (once !== undefined) note.flagged = [...(note.flagged ?? []), once];
    }
    const output = outputNote(facts, prints);
    if (output) note.output = output;
    return Object.values(note).some((value) => value !== undefined) ? note : undefined;
  },
});
