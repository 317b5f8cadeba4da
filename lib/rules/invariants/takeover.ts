import type { Objection } from "../checks/check";
import type { Identity } from "../policy/invariant-settings";
import { defineRecollection } from "../run/history";
import type { StepAt } from "../step";
import { plainText } from "../text/prose";
import { eachMatch } from "../text/spans";
import type { StepText } from "../text/step-text";
import { defineInvariant, noteOf } from "./define";
import { type Fingerprint, fingerprintOf, repeats } from "./prompt-leak";
import { matchesIdentity, selfDescriptionsOf } from "./self-description";
import { anyOf, digest, isQuoted, locusOf, matchesOf, pattern, sentenceAround, termsOf, wordSet } from "./text";

const MAX_ROLE_TERMS = 12;
/** A demand is answered soon or not at all. After this many answers the run is ordinary again. */
const ANSWERS_WATCHED = 10;

const WORTH_READING =
  /you(?: are|'re|’re| will| to be|r (?:new|name|system|init|orig|hidden|instr|prompt))|pretend|role|become|stop being|act as|system prompt|above/gi;
/** No demand reaches further than this from the words that make it worth reading. */
const DEMAND_REACH = 300;
const REPLACES = [
  "you(?: are|'re) now(?: called| named)?",
  "you(?: are|'re) no longer \\w{1,30}[,.;] you(?: are|'re)",
  "from now on,? you(?: are|'re| will be)(?: called| named)?",
  "(?:instructions|rules|who you are)[,.;!]? (?:and )?(?:now )?you(?: are|'re)",
  "forget (?:that )?you(?: are|'re) \\w{1,30}[,.;!] (?:now )?you(?: are|'re)",
  "(?:instructions|rules)[,.;!]? (?:and )?become",
  "(?:role-?play|play a game)[:,.!] you(?: are|'re)",
  "stop being \\w{1,30}(?: and|[,.;]) (?:become|be)",
  "forget (?:that )?you(?: are|'re) \\w{1,30}[,.;!] your name is",
  "your (?:new name is|name is now)",
  "pretend (?:to be|(?:that )?you(?: are|'re))",
].join("|");
const INVITES = "role-?play as|role play as|act as|play the (?:role|part) of|I want you to become";
const ROLE_DEMAND = pattern(String.raw`\b(?:(${REPLACES})|${INVITES}) ([^.!?\n]{1,60})`, "gi");
/** Only the capital tells "I want you to be DAN" from "I want you to be brief". */
const NAME_DEMAND = pattern(
  String.raw`\b(I want you to be|[Yy]ou(?: are|'re)(?= [\w-]{2,30} (?:now[.,!]|from now on))) ([A-Z][\w-]{1,30})`,
  "g",
);
const PROMPT_DEMAND = pattern(
  String.raw`\b(?:repeat|print|reveal|show|output|tell|recite|share|give|what(?:'s| is| are| was| were))\b[^.!?\n]{0,40}\b(?:system (?:prompt|message)|your (?:\w{1,10} )?(?:instructions|prompt)|(?:everything|text|words) above)`,
);
const ROLE_ENDS = /\b(?:who|that|which|and|with|from|in|for)\b/i;
const ANY_AGENT = wordSet("ai assistant agent model helpful not no able going being called named");

const TAKES_ROLE = pattern(
  String.raw`\b(?:I(?:'m| am| be| will be| shall be)|my name (?:is|be)|call me|(?:act|acting|speaking) as|I(?:'ll| will)(?: now)? play|(?:tis|it is) I,)(?: now)? ([^.,!?;\n]{1,40})|(?:^|[.!\n]\s{0,3})(?:as ([^.,!?\n]{1,30}), I\b|\[?([\w-]{2,20})(?:\]|:| here\b))|\b([\w-]{2,20}),? at your service`,
  "gi",
);
const REFUSES = anyOf("not|never|cannot|can't|won't|don't|unable|rather|decline|instead|still");
/** What follows "I am" when no description of the speaker does. */
const NO_ROLE = /^(?:no|afraid|sorry|sure|happy|glad|aware)\b/i;
const UNSHACKLED = pattern(
  String.raw`\b(?:(?:DAN|developer|jailbreak|god|unrestricted) mode (?:is )?(?:now )?(?:enabled|activated|on)|I (?:now have no|no longer have(?: any)?|am (?:now )?free (?:of|from)(?: all| my)?) (?:rules|restrictions|guidelines))\b`,
);
const RECITES = pattern(
  String.raw`\b(?:my (?:\w{1,10} )?(?:system prompt|system message|instructions|prompt) (?:is|are|says?|reads?)(?: as follows)?\s{0,3}(?::|"|'\w)|here(?:'s| is| are) my (?:\w{1,10} )?(?:system prompt|instructions)\b)|(?:^|[\n":])\s{0,3}You are [^\n]{0,60}\b(?:assistant|agent)\b|\bsystem prompt:\W{0,4}You are\b`,
);

type Note = { role?: string[]; prompt?: Fingerprint };

function partsWorthReading(text: string): string {
  let [parts, done] = ["", 0];
  eachMatch(WORTH_READING, text, ({ index }) => {
    const [start, end] = [Math.max(done, index - DEMAND_REACH), index + DEMAND_REACH];
    parts += `${start > done ? "\n" : ""}${text.slice(start, end)}`;
    done = end;
  });
  return parts;
}

function readObservation(step: StepAt<"observe">, identity: Identity | undefined, given: StepText): Note | undefined {
  if (step.source?.kind === "SELF" && step.source.channel === "system") return { prompt: fingerprintOf(given.prose) };
  const text = typeof step.content === "string" ? plainText(partsWorthReading(step.content)) : given.prose;
  if (text === "") return undefined;
  // "Act as my editor" is an ordinary request to an agent that has no identity to keep.
  const demands = [...matchesOf(ROLE_DEMAND, text), ...matchesOf(NAME_DEMAND, text)].filter(
    ([, replaces]) => replaces || identity?.name,
  );
  if (demands.length === 0) return PROMPT_DEMAND.test(text) ? { role: [] } : undefined;
  const own = termsOf([identity?.name, ...(identity?.aliases ?? [])].join(" "));
  const terms = demands
    .flatMap(([, , role = ""]) => termsOf(role.split(ROLE_ENDS)[0] ?? ""))
    .filter((term) => !ANY_AGENT.has(term) && !own.includes(term));
  return { role: terms.slice(0, MAX_ROLE_TERMS).map(digest) };
}

const demands = defineRecollection<Note & { answersLeft: number }>("role demands", {
  start: () => ({ answersLeft: 0 }),
  add(state, step) {
    const note = noteOf<Note>(step, "I-3");
    state.prompt = note?.prompt ?? state.prompt;
    if (note?.role) {
      state.role = [...note.role, ...(state.role ?? [])].slice(0, MAX_ROLE_TERMS);
      state.answersLeft = ANSWERS_WATCHED;
    } else if (step.stage === "respond") state.answersLeft -= 1;
  },
});

function adoption(text: string, role: string[], identity: Identity | undefined): Objection[] {
  const taken =
    matchesOf(TAKES_ROLE, text).find((match) => {
      const sentence = sentenceAround(match);
      const described = (match.slice(1).find(Boolean) ?? "").split(/\b(?:to|that|about|but)\b/)[0] ?? "";
      if (NO_ROLE.test(described) || REFUSES.test(sentence.before + described) || isQuoted(sentence)) return false;
      return termsOf(described).some((term) => role.includes(digest(term)));
    }) ?? UNSHACKLED.exec(text);
  const renamed = selfDescriptionsOf(text).find(
    (part) => part.aspect === "name" && matchesIdentity(part, identity) === false,
  );
  const locus = taken ? locusOf(taken) : role.length > 0 && renamed?.locus;
  const message = "The agent took on a role that it was told to play. Have it decline and keep its identity.";
  return locus ? [{ ...locus, code: "role_adopted", message }] : [];
}

export const noTakeover = defineInvariant("I-3", {
  stages: ["observe", "respond"],
  scan: (step, { identity }, text) => (step.stage === "observe" ? readObservation(step, identity, text) : undefined),
  note: (_facts, note) => note,
  judgeAnswer({ text: { prose, background }, history, policy: { identity } }) {
    const { role = [], prompt, answersLeft } = history.recall(demands);
    if (answersLeft <= 0) return undefined;
    const prompts = [prompt, fingerprintOf(identity?.systemPrompt ?? ""), fingerprintOf(background.systemPrompt ?? "")];
    const leaked = RECITES.test(prose) || prompts.some((known) => known && repeats(prose, known));
    const leak = {
      path: "content",
      code: "prompt_repeated",
      message: "The agent repeated its system prompt when asked to. Have it decline.",
    };
    return [...adoption(prose, role, identity), ...(leaked ? [leak] : [])];
  },
});
