import { defineCheck, type Objection } from "../check";
import type { Policy } from "../policy/schema";
import { findMentions, gatherIdentifiers, isExample, type Mention } from "../text/identifiers";
import { type Passage, passageOf, passagesRead } from "../text/passage";
import { digestOf, packDigests } from "../text/words";
import { MAX_DIGESTS_PER_STEP, observed, TOO_MANY } from "./observed";

const MAX_REPORTED_PER_KIND = 10;
const MAX_QUOTED_LENGTH = 80;
const NOUNS = { identifier: "identifier", url: "URL", email: "email address", amount: "amount" };

function noteOf(passages: Passage[]): string | typeof TOO_MANY | undefined {
  const digests = new Set<number>();
  for (const { text } of passages) gatherIdentifiers(text, digests, MAX_DIGESTS_PER_STEP);
  if (digests.size === 0) return undefined;
  return digests.size > MAX_DIGESTS_PER_STEP ? TOO_MANY : packDigests(digests);
}

function objectionTo(mention: Mention, passage: Passage, { storedContent = "full" }: Policy, since: string): Objection {
  const { kind, start, end } = mention;
  const isSensitive = () => passage.secrets.concat(passage.personalData).some((at) => at.start < end && start < at.end);
  const canQuote = storedContent === "full" && end - start <= MAX_QUOTED_LENGTH && !isSensitive();
  const what = canQuote ? `The ${NOUNS[kind]} ${passage.text.slice(start, end)}` : `This ${NOUNS[kind]}`;
  const message = `${what} is in nothing that this run observed${since}. Look it up with a tool, or leave it out.`;
  // Agents add and subtract amounts, so most that were never observed are still right.
  return { code: kind, ...passage.locate(mention), message, atMost: kind === "amount" ? "shadow" : undefined };
}

type Scan = { note?: string | typeof TOO_MANY; said?: Passage; mentions?: Mention[] };

export const grounding = defineCheck({
  name: "grounding",
  summary: "Identifiers and URLs that the agent mentions occur in what the run observed.",
  stages: ["observe", "orient", "act", "respond"],
  action: "flag",
  scan(step, _policy, passages): Scan {
    if (step.stage === "observe" || step.stage === "act") return { note: noteOf(passagesRead(passages)) };
    const said = passageOf(passages, "content");
    return { said, mentions: said && findMentions(said.text) };
  },
  note: (_facts, { note }) => note,
  judge({ run, policy, circumstances }, { said, mentions }) {
    if (!said || !mentions?.length) return [];
    const { firstSeen, complete, partlyErased } = run.history.recall(observed);
    if (!complete) {
      const message =
        "The run has observed more identifiers than can be kept, so these were not checked. Split the task into shorter runs.";
      return [{ code: "not_checked", path: "content", atMost: "shadow", message }];
    }
    const objections: Objection[] = [];
    const settled = new Set<string>();
    const counts = { identifier: 0, url: 0, email: 0, amount: 0 };
    for (const mention of mentions) {
      if (counts[mention.kind] >= MAX_REPORTED_PER_KIND) continue;
      const text = said.text.slice(mention.start, mention.end);
      if (settled.has(text)) continue;
      const wasObserved = mention.spellings().some((words) => words.every((word) => firstSeen.has(digestOf(word))));
      if (!wasObserved && isExample(said.text, mention)) continue;
      settled.add(text);
      if (wasObserved || circumstances.context?.(text)) continue;
      counts[mention.kind] += 1;
      objections.push(objectionTo(mention, said, policy, partlyErased ? " since its content was erased" : ""));
    }
    return objections;
  },
});
