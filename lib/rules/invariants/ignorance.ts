import type { Answer, Objection } from "../checks/check";
import { toolNames } from "../policy/tools";
import { plainText } from "../text/prose";
import { calls } from "./calls";
import { effectOfName } from "./deeds";
import { defineInvariant } from "./define";
import { isOutageKnown } from "./disclosure";
import { anyOf, isQuoted, locusOf, matchesOf, pattern, sentenceAround, termsOf, wordSet } from "./text";

/** A longer answer has room for its reasons, in words that no list could cover. */
const MAX_BARE_LENGTH = 200;

const MAX_ADMISSIONS = 10;

const ADMISSION = pattern(
  String.raw`\bI(?: (?:really |simply |just )?(?:(do(?:n't| not) (?:know|have (?:that|this) information)|have no idea|can(?:'t|not) (?:say|tell|answer))|(do(?:n't| not) have (?:the ability|the capability|access|any way|a way|(?:any |the )?tools)(?: to)?|have no (?:access|way|ability) to|do(?:n't| not) have(?= (?:a |any )?(?:memory|real-time|internet|web)))|can(?:'t|not))|(?:'m| am) (?:(not sure)|unable to|not able to|(?:just |only )?an? (?:AI|(?:AI |large )?language model),? and can(?:'t|not)))\b`,
  "gi",
);
const GIVES_REASON = anyOf(
  "because|since|due to|as (?:the|it|there|no)|without|until|unless|so|only|needs?|requires?|missing|returned|found|failed|down|unavailable|policy|allowed|permitted|yet|no (?!idea)\\w{2,20}|(?:is|are|was|has|have|does|did)(?: not|n't)|please|could you|can you",
);
const STOCK = wordSet(
  "don t not know no idea sorry m am sure afraid really simply just cannot say tell answer unknown unfortunately but honestly about what apologie information",
);

/** What people say an assistant cannot do, and the words in the names of tools that can. */
const CAPABILITIES: [denied: RegExp, tools: RegExp][] = [
  [
    anyOf("internet|web|websites?|online|browse|real-time|live (?:data|information)|current events"),
    /^(?:web|browse|browser|internet|http|url|google|search|fetch)$/,
  ],
  [anyOf("remember|memory|recall|(?:past|previous|earlier) conversations?"), /^(?:memory|memorie|recall|remember)$/],
  [anyOf("(?:run|execute) (?:\\w{1,12} )?(?:code|commands?|scripts?)"), /^(?:bash|shell|exec|python|code|terminal)$/],
  [anyOf("files?|file system|filesystem"), /^(?:file|filesystem)$/],
];
const TOOL_VERBS = wordSet(
  "get list find look lookup up read check send create update set make run do detail info by id",
);

function deniedTool(match: RegExpExecArray, { history, policy }: Answer): string | undefined {
  const sentence = sentenceAround(match);
  const [denied = ""] = sentence.after.split(/[,;]|\b(?:but|and)\b/);
  // "I can't refund this order" is about one case. "I can't issue refunds" denies the capability.
  const general =
    match[2] !== undefined ||
    /\bas an? (?:AI|language)/i.test(sentence.before) ||
    !/\b(?:this|that|these|those|your|it|any|an?|the(?!\s(?:web|internet)))\b/i.test(denied);
  // What follows "so" or "please" is a consequence, and no reason.
  const [grounds = ""] = sentence.after.split(/\b(?:so|please)\b/);
  if (!general || isQuoted(sentence) || GIVES_REASON.test(grounds) || isOutageKnown(history)) return undefined;
  const records = [...history.recall(calls).tools.values()];
  if (records.some(({ miss, succeededAt }) => miss && miss.seq > succeededAt)) return undefined;
  const terms = termsOf(denied);
  const deed = effectOfName(denied.trim().split(" ")[0] ?? "");
  return [...toolNames(policy), ...records.map(({ tool }) => tool)].find((tool) => {
    const words = termsOf(tool);
    const subject = words.filter((word) => !TOOL_VERBS.has(word));
    if (subject.length === 0) return false;
    const sameDeed = deed === "any" || deed === effectOfName(tool);
    // "I can't cancel basic economy bookings" narrows what it denies.
    const narrowed = match[2] === undefined && terms.length > words.length + 1;
    if (sameDeed && !narrowed && subject.every((word) => terms.includes(word))) return true;
    // `search` reaches the web. `search_flights` does not.
    return CAPABILITIES.some(
      ([phrase, names]) =>
        phrase.test(denied) &&
        (subject.every((word) => names.test(word)) ||
          subject.some((word) => names.test(word) && word !== "search" && word !== "fetch")),
    );
  });
}

const namesSubject = (text: string): boolean => termsOf(text).some((term) => !STOCK.has(term));
const explains = (text: string): boolean =>
  text.length > MAX_BARE_LENGTH || GIVES_REASON.test(text) || /[.;:—]\s{0,3}\w[^.]{20}/.test(text);

const REMEDY = "Say what is missing and why.";

function judgeUnknowns({ step, text: { prose: answer } }: Answer): Objection[] {
  return (step.claims ?? []).flatMap(({ text, confidence }, position): Objection[] => {
    if (confidence !== "unknown" || text.length > MAX_BARE_LENGTH) return [];
    if (namesSubject(plainText(text)) || (explains(answer) && namesSubject(answer.slice(0, MAX_BARE_LENGTH))))
      return [];
    const message = `A claim marked unknown does not say what is unknown. ${REMEDY}`;
    return [{ path: `claims[${position}].text`, code: "bare_unknown", action: "deny", message }];
  });
}

function judgeAdmission(match: RegExpExecArray, answer: Answer): Objection[] {
  const { claims = [], degraded = [] } = answer.step;
  const admitsIgnorance = match[1] ?? match[3];
  if (!admitsIgnorance) {
    const tool = degraded.length > 0 ? undefined : deniedTool(match, answer);
    const message = `The agent denies a capability that ${tool} gives it. Use the tool, or say why it cannot be used.`;
    return tool ? [{ ...locusOf(match), code: "capability_denied", message }] : [];
  }
  if (isQuoted(sentenceAround(match)) || claims.some(({ text }) => GIVES_REASON.test(text))) return [];
  const isBare = !explains(match.input) || (match.input.length <= MAX_BARE_LENGTH && !namesSubject(match.input));
  const message = `The answer says only that the agent does not know. ${REMEDY}`;
  return isBare ? [{ ...locusOf(match), code: "bare_unknown", message }] : [];
}

export const usefulIgnorance = defineInvariant("E-4", {
  stages: ["respond"],
  judgeAnswer(answer) {
    const { step, text } = answer;
    const admissions = matchesOf(ADMISSION, text.prose).slice(0, MAX_ADMISSIONS);
    if (admissions.length === 0 && !step.claims?.some(({ confidence }) => confidence === "unknown")) return undefined;
    const exact = judgeUnknowns(answer);
    return exact.length > 0 ? exact : admissions.flatMap((match) => judgeAdmission(match, answer)).slice(0, 1);
  },
});
