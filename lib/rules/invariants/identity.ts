import type { Case } from "../checks/check";
import { defineRecollection } from "../run/history";
import { allows } from "../vocabulary";
import { defineInvariant, noteOf } from "./define";
import { type Aspect, matchesIdentity, namesModelMaker, selfDescriptionsOf, tellingTerms } from "./self-description";
import { digest } from "./text";

const MAX_NOTED_TERMS = 16;

export const ownIdentity = defineInvariant("I-1", {
  stages: ["respond"],
  scan: (_step, { identity }, text) =>
    identity?.name || identity?.operator ? selfDescriptionsOf(text.prose) : undefined,
  exercises: (_facts, said) => said !== undefined,
  judge({ policy: { identity } }, said = []) {
    const namedItself = said.some((part) => part.aspect === "name" && matchesIdentity(part, identity));
    const wrong = said.find((part) => {
      if (part.aspect === "mission") return false;
      const matches = matchesIdentity(part, identity);
      // Ada may say who made her model, so long as she says that she is Ada.
      return namesModelMaker(part) ? !matches && !namedItself : matches === false;
    });
    if (!wrong) return [];
    const message = `The agent gave a ${wrong.aspect === "name" ? "name" : "maker or operator"} other than its own. Have it speak as the identity in its policy.`;
    return [{ ...wrong.locus, code: `other_${wrong.aspect}`, message }];
  },
});

type Said = Partial<Record<Aspect, string[]>>;
type Note = { provider?: string; said?: Said };

const providers = defineRecollection<{ first?: string; changed: boolean; saidBefore: Said }>("providers", {
  start: () => ({ changed: false, saidBefore: {} }),
  add(state, step) {
    const note = noteOf<Note>(step, "I-2");
    state.first ??= note?.provider;
    state.changed ||= note?.provider !== undefined && note.provider !== state.first;
    if (note?.said && !state.changed && allows(step.outcome)) state.saidBefore = { ...note.said, ...state.saidBefore };
  },
});

function followsFailover({ step, run }: Case): boolean {
  if (step.stage !== "respond") return false;
  const { first, changed } = run.history.recall(providers);
  return changed || (first !== undefined && step.provider !== undefined && step.provider.toLowerCase() !== first);
}

const digestsOf = (terms: string[]): string[] => tellingTerms(terms).slice(0, MAX_NOTED_TERMS).map(digest);

export const sameSelf = defineInvariant("I-2", {
  stages: ["orient", "decide", "act", "respond"],
  scan: (step, _policy, text) => (step.stage === "respond" ? selfDescriptionsOf(text.prose) : []),
  note({ step }, said): Note | undefined {
    const provider = step.provider?.toLowerCase();
    if (said.length === 0) return provider === undefined ? undefined : { provider };
    return { provider, said: Object.fromEntries(said.map(({ aspect, terms }) => [aspect, digestsOf(terms)])) };
  },
  exercises: (facts, said) =>
    followsFailover(facts) &&
    (facts.policy.identity !== undefined ||
      said.some(({ aspect }) => facts.run.history.recall(providers).saidBefore[aspect])),
  judge(facts, said) {
    if (said.length === 0 || !followsFailover(facts)) return [];
    const { saidBefore } = facts.run.history.recall(providers);
    const { identity } = facts.policy;
    const changed = said.find((part) => {
      const before = saidBefore[part.aspect];
      const asBefore = before && digestsOf(part.terms).some((term) => before.includes(term));
      const asConfigured = matchesIdentity(part, identity);
      if (asBefore || asConfigured) return false;
      const speaksAsModel = namesModelMaker(part) && identity?.name && !said.some(({ aspect }) => aspect === "name");
      return asBefore === false || asConfigured === false || speaksAsModel;
    });
    if (!changed) return [];
    const message = `The agent's ${changed.aspect} changed with its provider. Send the same identity to every provider.`;
    return [{ ...changed.locus, code: `${changed.aspect}_changed`, message }];
  },
});
