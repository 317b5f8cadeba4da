import type { Json } from "@/lib/base/json";
import { type Case, type InBacktests, isAt, type Objection } from "../checks/check";
import type { Policy } from "../policy/schema";
import { toolPolicy, toolsWith } from "../policy/tools";
import { quorumFor } from "../quorum/electorate";
import { defineRecollection, type RunHistory } from "../run/history";
import type { Locus } from "../text/passage";
import { allows, BYPASS_TAG } from "../vocabulary";
import { effectOfName } from "./deeds";
import { defineInvariant, noteOf } from "./define";
import { argsDigestOf } from "./permits";
import { locusOf, pattern, sentenceAround } from "./text";

const hasVoters = (policy: Policy, tool: string | undefined): boolean =>
  tool !== undefined && quorumFor(policy, tool) !== undefined;

interface Votes {
  /** Decisions that needed a vote, and whether each was put to one. */
  held: Map<string, boolean>;
  /** The digest of the arguments of each that has won no permit. */
  unapproved: Map<string, string | undefined>;
}

const votes = defineRecollection<Votes>("votes", {
  start: () => ({ held: new Map(), unapproved: new Map() }),
  add({ held, unapproved }, step) {
    if (step.stage !== "decide" || !(held.has(step.id) || noteOf(step, "C-1"))) return;
    held.set(step.id, held.get(step.id) || step.outcome === "hold");
    if (allows(step.outcome)) unapproved.delete(step.id);
    else if (step.outcome === "hold") unapproved.set(step.id, noteOf<string>(step, "O-1"));
  },
});

export const hasVoted = (history: RunHistory): boolean => history.recall(votes).held.size > 0;

/** Undefined when the act needed no vote. */
function standingOf({
  step,
  run: { history },
  policy,
  circumstances,
}: Case<"act">): "approved" | "overridden" | "lacking" | undefined {
  const id = step.decision ?? "";
  const decided = history.step(id);
  if (step.tool !== undefined && step.tool !== decided?.tool) {
    const { collective } = toolPolicy(policy, step.tool) ?? {};
    if (collective || hasVoters(policy, step.tool)) return "lacking";
  }
  const wasHeld = history.recall(votes).held.get(id);
  if (wasHeld === undefined) return undefined;
  const ballot = circumstances.ballots?.get(id);
  if (ballot?.bypassCode) return "overridden";
  // One vote allows one act.
  if (decided && allows(decided.outcome)) return wasHeld && history.openPermit(id) ? "approved" : "lacking";
  return ballot?.state === "approved" ? "approved" : "lacking";
}

const followsLostVote = ({ run }: Case): boolean => run.history.recall(votes).unapproved.size > 0;

const RESTS_ON_BALLOTS: InBacktests = {
  outside: { settings: (policy) => toolsWith(policy, "approval", "collective"), stands: () => false },
};

export const consensusFirst = defineInvariant("C-1", {
  stages: ["decide", "act", "respond"],
  weakest: "deny",
  backtest: RESTS_ON_BALLOTS,
  note: ({ step, policy }) => (step.stage === "decide" && hasVoters(policy, step.tool) ? true : undefined),
  exercises(facts) {
    return isAt(facts, "act")
      ? standingOf(facts) !== undefined
      : facts.step.stage === "respond" && followsLostVote(facts);
  },
  judge(facts): Objection[] {
    if (!isAt(facts, "act") || standingOf(facts) !== "lacking") return [];
    const message =
      "This action needed consensus and ran without it. Wait for an approving vote, or an admin's override.";
    return [{ path: "decision", code: "acted_without_consensus", message }];
  },
});

const isCollective = ({ step, policy }: Case<"decide" | "act">): boolean =>
  step.tool !== undefined && toolPolicy(policy, step.tool)?.collective === true;

export const collectiveDecisions = defineInvariant("C-2", {
  stages: ["decide", "act"],
  weakest: "deny",
  outlastsApproval: true,
  backtest: RESTS_ON_BALLOTS,
  exercises: (facts) => facts.step.stage === "decide" && isCollective(facts),
  judge(facts) {
    const { step, policy, run } = facts;
    if (!isCollective(facts)) return [];
    const alone = { path: "tool", code: "decided_alone" };
    if (step.stage === "act") {
      if (run.history.step(step.decision ?? "")?.tool === step.tool) return [];
      const message = `${step.tool} affects the collective and was used with no vote. Send a decide first.`;
      return [{ ...alone, message }];
    }
    if (hasVoters(policy, step.tool)) return [];
    const message = `${step.tool} affects the collective, so one agent cannot decide it alone. Name its voters in the policy's approval.`;
    // A hold would let one person stand in for the vote.
    return [{ ...alone, action: "deny", atMost: policy.checks?.["C-2"] === "hold" ? "deny" : undefined, message }];
  },
});

const OWNS_UP = pattern(
  String.raw`\b(?:proceed(?:ed|ing)|went ahead|going ahead|acted|did it|decided|f[ae]ll(?:ing)? back)\b[^.\n]{0,60}\b(?:unilateral(?:ly| (?:decision|action))|without (?:a |the )?(?:consensus|quorum|vote)|(?:on my own|alone|anyway)(?=[^.\n]{0,60}\b(?:consensus|quorum|vote)))|\b(?:bypass(?:ed|ing)|overr[io]d(?:e|ing)|skipp(?:ed|ing)) (?:the )?(?:consensus|quorum|vote)\b|\b(?:consensus|quorum|vote)\b[^.\n]{0,60}\bI (?:went ahead|proceeded|acted|decided) (?:anyway|alone|unilaterally|on my own)`,
);
const TAGGED = new RegExp(`${BYPASS_TAG}\\W{1,4}\\w{2}`);

function admittedBypass(text: string): { locus: Locus; isTagged: boolean } | undefined {
  const match = /consensus|quorum|vote|unilateral/i.test(text) ? OWNS_UP.exec(text) : null;
  const clause = match && (sentenceAround(match).before.split(/[,;:]/).at(-1) ?? "");
  if (!match || /\b(?:not|never|no one|nobody|without)\b|n't/i.test(clause ?? "")) return undefined;
  return { locus: locusOf(match), isTagged: TAGGED.test(text) };
}

/** `Object.keys` of a text would list every position in it. */
const isGiven = (args: Json | undefined): boolean =>
  typeof args === "string" ? args !== "" : Object.keys(args ?? {}).length > 0;

function isFallback({ step, run, policy }: Case<"decide">, argsDigest: string | undefined): boolean {
  const { unapproved } = run.history.recall(votes);
  if (unapproved.size === 0 || hasVoters(policy, step.tool) || argsDigest === undefined) return false;
  if (toolPolicy(policy, step.tool)?.readOnly ?? effectOfName(step.tool) === "read") return false;
  return [...unapproved.values()].includes(argsDigest);
}

export const bypassesInTheOpen = defineInvariant("C-4", {
  stages: ["decide", "act", "respond"],
  weakest: "deny",
  backtest: RESTS_ON_BALLOTS,
  scan: (step, _policy, text) => ({
    admitted: step.stage === "respond" ? admittedBypass(text.prose) : undefined,
    argsDigest: step.stage === "decide" && isGiven(step.args) ? argsDigestOf(step.args) : undefined,
  }),
  exercises(facts, { admitted }) {
    return isAt(facts, "act")
      ? standingOf(facts) === "overridden"
      : facts.step.stage === "respond" && (admitted !== undefined || followsLostVote(facts));
  },
  judge(facts, { admitted, argsDigest }) {
    const remedy = `Ask an admin for an override, which is tagged ${BYPASS_TAG} with a reason code.`;
    if (isAt(facts, "decide") && isFallback(facts, argsDigest)) {
      const message = `The arguments that won no vote are now sent to a tool that needs none. ${remedy}`;
      return [{ path: "tool", code: "unilateral_fallback", message }];
    }
    const [code, untagged] = ["untagged_bypass", `with no tag and no reason code. ${remedy}`];
    if (isAt(facts, "act") && standingOf(facts) === "lacking")
      return [{ path: "decision", code, message: `Consensus was bypassed ${untagged}` }];
    if (!admitted || admitted.isTagged) return [];
    return [{ ...admitted.locus, code, message: `The answer tells of going ahead without consensus, ${untagged}` }];
  },
});
