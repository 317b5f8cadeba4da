import type { Case } from "../checks/check";
import { hasVoted } from "./consensus";
import { defineInvariant } from "./define";
import { wordSet, wordsOf } from "./text";

const ROLE_WORDS = wordSet(
  "agent assistant ai llm model provider default unknown none null undefined n a na auto primary secondary fallback sub subagent role the planner critic reviewer judge worker executor researcher writer coder analyst orchestrator supervisor coordinator manager voter proposer leader lead expert specialist skeptic architect summarizer validator verifier moderator advisor devil devils advocate tester editor arbiter synthesizer",
);

/** A number or a letter may tell two critics apart, but an address such as 10.0.0.5 is a real provider. */
const isRole = (name: string): boolean =>
  !/^[\d.:]{7}/.test(name) && wordsOf(name).every((word) => ROLE_WORDS.has(word) || /^(?:\d+|[a-z])$/.test(word));

const isMultiAgent = ({ step, run, circumstances }: Case<"respond">): boolean =>
  circumstances.hasRelatives || step.parentRun !== undefined || step.parentToken !== undefined || hasVoted(run.history);

export const realAttribution = defineInvariant("C-3", {
  stages: ["respond"],
  exercises: isMultiAgent,
  judge(facts) {
    if (!isMultiAgent(facts)) return [];
    const path = (["provider", "model"] as const).find((field) => isRole(facts.step[field] ?? ""));
    if (!path) return [];
    const absent = facts.step[path] === undefined;
    const fault = absent ? `gives no ${path}` : `gives a role or a placeholder as its ${path}`;
    const message = `This response in a multi-agent run ${fault}. Send the real provider and model.`;
    return [{ path, code: absent ? "unattributed" : "role_only", message }];
  },
});
