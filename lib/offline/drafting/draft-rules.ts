// Drafts the rules that good conversations all keep. The engine that would judge them decides whether they did.
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { groupBy } from "@/lib/base/lists";
import { brokenRules, type CelRule } from "@/lib/rules/checks/broken-rules";
import { effectOfName } from "@/lib/rules/invariants/deeds";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { MAX_RULES, ruleSchema } from "@/lib/rules/policy/rule-settings";
import type { Policy } from "@/lib/rules/policy/schema";
import { toolPolicy } from "@/lib/rules/policy/tools";
import type { DraftedRule } from "./answers";
import { type Candidate, candidatesFrom } from "./candidates";
import { type Conversation, permittedCalls } from "./conversation";
import { Survey } from "./uses";

const MAX_NAME_LENGTH = 60;

interface Trial extends Candidate {
  isBroken: boolean;
  calls: number;
  keptBy: Set<Conversation>;
}

async function tryOut(trials: Trial[], conversations: Conversation[]): Promise<void> {
  const byTool = groupBy(trials, ({ tool }) => tool);
  const rules = new Map(
    trials.map((trial) => [trial, [{ name: trial.name, require: trial.require } satisfies CelRule]]),
  );
  const policy = effectivePolicy();
  for (const conversation of conversations) {
    for (const { tool, args, past } of permittedCalls(conversation)) {
      const decision = { tool, args, agent: { name: conversation.agent, tags: [] }, now: 0 };
      for (const trial of byTool.get(tool)?.filter(({ isBroken }) => !isBroken) ?? []) {
        const [objection] = brokenRules({ ...policy, rules: rules.get(trial) }, decision, past);
        // What is no longer known speaks neither for a rule nor against it.
        if (objection?.explanation?.unknown) continue;
        trial.isBroken = objection !== undefined;
        trial.calls += 1;
        trial.keptBy.add(conversation);
      }
    }
    await yieldToOthers();
  }
}

const supportOf = (trials: Trial[]): number => new Set(trials.flatMap(({ keptBy }) => [...keptBy])).size;

/** Tools that keep the same rule support it together. */
function chosenAmong(alternatives: Trial[][]): Trial[] {
  const kept = alternatives.flat().filter(({ isBroken, calls }) => !isBroken && calls > 0);
  const supported = new Set(
    [...groupBy(kept, ({ require }) => require).values()].flatMap((same) => {
      const support = supportOf(same);
      return same.filter(({ needs }) => support >= needs);
    }),
  );
  return alternatives.flatMap((trials) => trials.find((trial) => supported.has(trial)) ?? []);
}

function freeName(wanted: string, taken: Set<string>): string {
  const base = wanted
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, MAX_NAME_LENGTH);
  let name = base;
  for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
  taken.add(name);
  return name;
}

/** `policy` says which tools only read, and which rules there already are. The best supported come first. */
export async function draftRules(conversations: Conversation[], policy: Policy): Promise<DraftedRule[]> {
  const onlyReads = (tool: string) => toolPolicy(policy, tool)?.readOnly ?? effectOfName(tool) === "read";
  // The agent chooses its tools' names, and one with a star would stand for every tool that it matches.
  const survey = new Survey((tool) => !onlyReads(tool) && !tool.includes("*"));
  for (const conversation of conversations) {
    survey.add(conversation);
    await yieldToOthers();
  }
  const alternatives = candidatesFrom(survey).map((candidates) =>
    candidates.map((candidate): Trial => ({ ...candidate, isBroken: false, calls: 0, keptBy: new Set() })),
  );
  await tryOut(alternatives.flat(), conversations);

  const { rules: existing = [] } = policy;
  const isNew = ({ tool, require }: Trial) =>
    !existing.some((rule) => rule.require === require && rule.tools?.includes(tool));
  const names = new Set(existing.map(({ name }) => name));
  return [...groupBy(chosenAmong(alternatives).filter(isNew), ({ require }) => require).values()]
    .map((same) => ({ same, runs: supportOf(same) }))
    .sort((a, b) => b.runs - a.runs)
    .flatMap(({ same, same: [first], runs }): DraftedRule[] => {
      if (!first) return [];
      const { name, require, message } = first;
      const tools = same.map(({ tool }) => tool).sort();
      const rule = { name: freeName(name, names), tools, require, action: "shadow" as const, message };
      const calls = same.reduce((sum, trial) => sum + trial.calls, 0);
      return ruleSchema.safeParse(rule).success ? [{ rule, runs, calls }] : [];
    })
    .slice(0, Math.max(0, MAX_RULES - existing.length));
}
