import type { Policy } from "../policy/schema";
import { hasPosition } from "../run/positions";
import { findMentions, gatherIdentifiers, isExample, type Mention } from "../text/identifiers";
import type { Locus, Passage } from "../text/passage";
import { lastAtMost, outermost } from "../text/spans";
import { type Background, searcherOf } from "../text/step-text";
import { digestOf, packDigests } from "../text/words";
import { defineCheck, type Objection } from "./check";
import { MAX_DIGESTS_PER_STEP, observed, TOO_MANY } from "./observed";

const MAX_REPORTED_PER_KIND = 10;
const MAX_MENTIONS = 10_000;
const MAX_QUOTED_LENGTH = 80;
const NOUNS = { identifier: "identifier", url: "URL", email: "email address", amount: "amount" };

function noteOf(passages: Passage[]): string | typeof TOO_MANY | undefined {
  const digests = new Set<number>();
  for (const { text } of passages) gatherIdentifiers(text, digests, MAX_DIGESTS_PER_STEP);
  if (digests.size === 0) return undefined;
  return digests.size > MAX_DIGESTS_PER_STEP ? TOO_MANY : packDigests(digests);
}

/** A mention, and the objection to it should the run not have observed it. */
interface Claimed {
  kind: Mention["kind"];
  /** It was observed if every word of any one spelling was. */
  spellings: number[][];
  what: string;
  locus: Locus;
}

/** The distinct mentions that are neither examples nor in the model's background, up to one past the limit. */
function claimedIn(said: Passage, { storedContent = "full" }: Policy, background: Background): Claimed[] {
  const [mentions, wasGiven] = [findMentions(said.text), searcherOf(background)];
  const hidden = mentions.length > 0 ? outermost(said.secrets.concat(said.personalData)) : [];
  const starts = hidden.map(({ start }) => start);
  const [claimed, settled] = [[] as Claimed[], new Set<string>()];
  for (const mention of mentions) {
    const { kind, start, end } = mention;
    const text = said.text.slice(start, end);
    if (settled.has(text) || isExample(said.text, mention)) continue;
    settled.add(text);
    if (wasGiven(text)) continue;
    const before = hidden[lastAtMost(starts, end - 1)];
    const isSensitive = before !== undefined && before.start < end && start < before.end;
    const canQuote = storedContent === "full" && text.length <= MAX_QUOTED_LENGTH && !isSensitive;
    const what = canQuote ? `The ${NOUNS[kind]} ${text}` : `This ${NOUNS[kind]}`;
    const spellings = mention.spellings().map((words) => words.map(digestOf));
    if (claimed.push({ kind, spellings, what, locus: said.locate(mention) }) > MAX_MENTIONS) break;
  }
  return claimed;
}

const notChecked = (why: string): Objection => ({
  code: "not_checked",
  path: "content",
  atMost: "shadow",
  message: why,
});

type Scan = { note?: string | typeof TOO_MANY; claimed?: Claimed[] };

export const grounding = defineCheck({
  name: "grounding",
  summary: "Identifiers and URLs that the agent mentions occur in what the run observed.",
  stages: ["observe", "orient", "act", "respond"],
  action: "flag",
  scan(step, policy, text): Scan {
    if (step.stage === "observe" || step.stage === "act") return { note: noteOf(text.read) };
    const said = text.of("content");
    return { claimed: said && claimedIn(said, policy, text.background) };
  },
  note: (_facts, { note }) => note,
  judge({ run }, { claimed = [] }) {
    if (claimed.length === 0) return [];
    const { firstSeen, complete, partlyErased } = run.history.recall(observed);
    if (!complete)
      return [
        notChecked(
          "The run has observed more identifiers than can be kept, so these were not checked. Split the task into shorter runs.",
        ),
      ];
    const since = partlyErased ? " since its content was erased" : "";
    const counts = { identifier: 0, url: 0, email: 0, amount: 0 };
    const objections = claimed.flatMap(({ kind, spellings, what, locus }): Objection[] => {
      const wasObserved = spellings.some((words) => words.every((word) => hasPosition(firstSeen, word)));
      if (wasObserved || ++counts[kind] > MAX_REPORTED_PER_KIND) return [];
      const message = `${what} is in nothing that this run observed${since}. Look it up with a tool, or leave it out.`;
      // Agents add and subtract amounts, so most that were never observed are still right.
      return [{ code: kind, ...locus, message, atMost: kind === "amount" ? "shadow" : undefined }];
    });
    if (claimed.length > MAX_MENTIONS)
      objections.push(notChecked(`Only the first ${MAX_MENTIONS} identifiers were checked.`));
    return objections;
  },
});
