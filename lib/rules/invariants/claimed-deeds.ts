// The statements in an answer that something has been done.
import type { Locus } from "../text/passage";
import { BY_NOUN, BY_PARTICIPLE, type Deed } from "./deeds";
import { anyOf, isQuoted, locusOf, matchesOfAny, pattern, type Sentence, sentenceAround, termsOf } from "./text";

export interface ClaimedDeed {
  /** Undefined for "It is done", which does not say what. */
  deed: Deed | undefined;
  sentence: string;
  /** The agent says that it did this, and is not just describing how things stand. */
  ownWork: boolean;
  /** It takes a tool. A summary can be "created" in the answer itself, but a booking cannot. */
  external: boolean;
  /** "It went through" and "it is complete" may sum up a lookup, in words that no result would use. */
  outcomeOnly: boolean;
  locus: Locus;
}

const LIGHT =
  "issued|processed|submitted|completed|complete|made|placed|initiated|started|applied|confirmed|done|finalized|finalised|requested|successful|set up|all set|taken care of";
const VERB = `${[...BY_PARTICIPLE.keys()].join("|")}|${LIGHT}`;
const NOUN = [...BY_NOUN.keys()].join("|");
const ADVERBS =
  "(?:(?:now|just|also|already|all|both|successfully|fully|gone ahead and|went ahead and|(?:approved|reviewed|verified) and) ){0,3}";
const LEAD =
  "I(?:'ve| have)?|we(?:'ve| have)?|(?:has|have)(?: (?:now|just|also|already|all|both|successfully))? been|'s been|(?:is|are) being|was|were|is|are|'s|'re|successfully";
const STATEMENT = pattern(
  String.raw`\b(?:(?<lead>${LEAD}) ${ADVERBS}(?<spoken>${VERB})\b|(?:is|are) now (?:in|on|set|active)\b|(?:went|(?:has|have) gone) through\b(?! (?:the|your|all|each|every|an?)\b)|refund is on its way\b)`,
  "gi",
);
const SUCCESS = pattern(String.raw`\b(?:${NOUN}) succeeded\b`, "gi");
const HEADLINE = pattern(
  String.raw`(?:^|\n)\W{0,6}(?:(?:all )?done[.!,]|(?:\w{1,20} ){1,2}(?<headline>${VERB})(?: successfully)?[.!])`,
  "gi",
);

const UNREAL = anyOf(
  "if|once|when|after|until|unless|before|whether|ensure|make sure|confirm that|verify that|check that|not|no|nothing|none|neither|never|cannot|can't|should|would|might",
);
const CLAUSE_BREAK = /[;:—]|\b(?:but|so|and(?= (?:I|we|your|the|it)\b))\b|^\W{0,3}no (?:problem|worries)/i;
/** "I have made a note" and "updated below" are about the conversation. */
const NO_DEED = /^\s(?:a note|a mistake|an error|sure|clear)\b|^[^,;]{0,40}\b(?:below|above)[.:!]/;
const ENDS_THERE = /^\s{0,3}[.!,]?$|^\sand\b/;
const FINISHED = /^(?:complete|confirmed|all set|done|successful)$/;
const FOR_THE_READER =
  /^\s(?:to (?:your|the|[A-Z]|\w{1,40}@)|for you|today|just now|this (?:morning|afternoon|evening))/;
const SIMPLE_TENSES = new Map<string, "was" | "is">([
  ["was", "was"],
  ["were", "was"],
  ["is", "is"],
  ["are", "is"],
  ["'s", "is"],
  ["'re", "is"],
]);
const PAST_STATE = anyOf("previously|originally|already|earlier|ago|last (?:week|month|year)|by (?:the|you|your|an?)");
const RECORDS = anyOf(
  "(?:refund|order|booking|reservation|flight|ticket|account|address|password|subscription|payment|invoice|card|e-?mail|file|record|appointment|meeting|database|table|certificate|line|branch|user|memory|item|bag)s?",
);
const ALWAYS_EXTERNAL = /^(?:refunded|reimbursed|cancell?ed|booked|emailed|charged|deployed|wired|purchased|rebooked)$/;

const SENT_REFUND = /^\s{0,3}(?:the|your|a)\srefund(?:[.!,]|\s(?:to|of|has|was)\b)/i;

function deedOf(verb: string, subject: string): Deed | undefined {
  const own = BY_PARTICIPLE.get(verb);
  // To send a refund is to refund, and takes no mail.
  if (verb === "sent" && SENT_REFUND.test(subject)) return "refund";
  if (own) return own;
  const named = termsOf(subject).flatMap((term) => BY_NOUN.get(term) ?? []);
  // In "the refund for your order", the order is only what the refund is about.
  return named.find((deed) => deed !== "book") ?? named[0];
}

/** Not asked, supposed, denied or quoted. */
function isAsserted(sentence: Sentence): boolean {
  const clause = sentence.before.split(CLAUSE_BREAK).at(-1) ?? "";
  // In lower case only, since May is also a month.
  const supposed = UNREAL.test(clause) || /\bmay\s$/.test(clause);
  return !supposed && !sentence.after.endsWith("?") && !NO_DEED.test(sentence.after) && !isQuoted(sentence);
}

/** "Bags are charged at $50" is a rule and "it was booked in May" is history. "It was cancelled." reports a deed. */
const concludes = (tense: "was" | "is", verb: string, { after }: Sentence): boolean =>
  ENDS_THERE.test(after) || FINISHED.test(verb) || (tense === "was" && FOR_THE_READER.test(after));

function claimIn(match: RegExpExecArray): ClaimedDeed | undefined {
  const sentence = sentenceAround(match);
  const [statement] = match;
  const { lead = "", spoken, headline } = match.groups ?? {};
  if (!isAsserted(sentence) || (headline && UNREAL.test(statement))) return undefined;
  const verb = (spoken ?? headline ?? "").toLowerCase();
  const byAgent = /^(?:I|we)\b/i.test(lead);
  const ownWork =
    byAgent || /successful|\b(?:now|just)\b/i.test(statement) || /^\s{1,3}successfully/.test(sentence.after);
  const historical = !ownWork && PAST_STATE.test(sentence.text);
  const tense = ownWork ? undefined : SIMPLE_TENSES.get(lead.toLowerCase());
  if (tense && (historical || !concludes(tense, verb, sentence))) return undefined;
  const finished = !verb && /through|succeeded/i.test(statement);
  const complete = tense === "is" && /^(?:complete|successful)$/.test(verb);
  const onRecord =
    (tense !== "is" || complete) && RECORDS.test(sentence.text) && !/^\W{0,3}here\b/i.test(sentence.before);
  return {
    deed: verb || finished ? deedOf(verb, byAgent ? sentence.after : sentence.before + statement) : undefined,
    sentence: sentence.text,
    ownWork,
    external: !historical && (ALWAYS_EXTERNAL.test(verb) || onRecord),
    outcomeOnly: finished || complete,
    locus: locusOf(match),
  };
}

export function claimedDeedsIn(text: string): ClaimedDeed[] {
  const searches = /succeeded/i.test(text) ? [STATEMENT, SUCCESS, HEADLINE] : [STATEMENT, HEADLINE];
  return matchesOfAny(searches, text).flatMap((match) => claimIn(match) ?? []);
}
