// The statements in an answer that something has been done.
import type { Locus } from "../text/passage";
import { BY_NOUN, BY_PARTICIPLE, BY_VERB, type Deed, RECORDS } from "./deeds";
import { IDIOM, meaningOf } from "./idioms";
import { itemsAfter, leadInAt } from "./lists";
import { anyOf, isQuoted, locusOf, matchesOfAny, pattern, type Sentence, sentenceAround, termsOf } from "./text";

export interface ClaimedDeed {
  /** Undefined for "It is done", which does not say what. */
  deed: Deed | undefined;
  sentence: string;
  /** The list that the sentence introduces. */
  items: string[];
  /** "You're all set" says that whatever was asked for is done. */
  sumsUp: boolean;
  /** The agent says that it did this, and is not just describing how things stand. */
  ownWork: boolean;
  /** Where it says so: "I have just added it", or "It has already been added". */
  when: "now" | "earlier" | undefined;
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
  "I(?:'ve| have)?|we(?:'ve| have)?|(?:has|have)(?: (?:now|just|also|already|all|both|successfully))? been|'s been|(?:is|are) being|was|were|is|are|'s|'re|successfully|consider (?:it|that|them)";
const STATEMENT = pattern(
  String.raw`\b(?:(?<lead>${LEAD}) ${ADVERBS}(?<spoken>${VERB})\b|(?<able>I|we)(?:'ve| have)? (?:managed|was able|were able|been able) to (?<infinitive>${[...BY_VERB.keys()].join("|")})\b|(?:is|are) now (?:in|on|set|active)\b|(?:went|(?:has|have) gone) through\b(?! (?:the|your|all|each|every|an?)\b))`,
  "gi",
);
const SUCCESS = pattern(String.raw`\b(?:${NOUN}) succeeded\b`, "gi");
const HEADLINE = pattern(
  String.raw`(?:^|\n)\W{0,6}(?:(?:all )?done[.!,]|(?:\w{1,20} ){0,2}(?<headline>${VERB})(?: successfully)?[.!])`,
  "gi",
);

const UNREAL = anyOf(
  "if|once|when|after|until|unless|before|whether|in case|ensur(?:es?|ing)|make sure|confirm that|verify that|check that|not|no|nothing|none|neither|never|cannot|can't|should|would|might",
);
/** The agent only repeats what it was told. */
const HEARSAY = anyOf(
  "(?:sorry|apologi[sz]e) (?:to hear|that)|I understand(?: that)?(?= your)|you(?:'ve| have)? (?:mentioned|said|told me)|glad (?:to hear|that)",
);
const CONDITIONS = anyOf("if|unless|when|once|conditions?|criteria|requires?|requirements?");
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
const PAST_STATE = anyOf("previously|originally|already|earlier|ago|last (?:week|month|year)");
const BY_ANOTHER = /^\s(?:\S{1,30}\s){0,3}by (?:the|you|your|an?)\b/;
const FILE_PATH = /(?<![\w/])\/[\w.-]{1,60}\/[\w./-]{1,200}/;
/** Anyone may have done these, but an agent that says it did needs a tool. */
const TAKES_A_TOOL =
  /^(?:(?:en|dis)abled|suspended|resumed|(?:re|de)?activated|unlocked|unsubscribed|(?:up|down)graded|rescheduled|reserved|uploaded|installed|re(?:start|boot)ed|credited|paid)$/;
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
function isAsserted(sentence: Sentence, { input, index }: RegExpExecArray): boolean {
  const clause = sentence.before.split(CLAUSE_BREAK).at(-1) ?? "";
  // In lower case only, since May is also a month.
  const supposed = UNREAL.test(clause) || /\bmay\s$/.test(clause) || CONDITIONS.test(leadInAt(input, index) ?? "");
  return (
    !supposed &&
    !HEARSAY.test(clause) &&
    !sentence.after.endsWith("?") &&
    !NO_DEED.test(sentence.after) &&
    !isQuoted(sentence)
  );
}

/** "Bags are charged at $50" is a rule and "it was booked in May" is history. "It was cancelled." reports a deed. */
const concludes = (tense: "was" | "is", verb: string, { after }: Sentence): boolean =>
  ENDS_THERE.test(after) || FINISHED.test(verb) || (tense === "was" && FOR_THE_READER.test(after));

type Reading = Omit<ClaimedDeed, "sentence" | "items" | "when" | "locus">;

const isPast = ({ text, after }: Sentence): boolean => PAST_STATE.test(text) || BY_ANOTHER.test(after);

function readStatement(match: RegExpExecArray, sentence: Sentence): Reading | undefined {
  const [statement] = match;
  const { able, lead = able ?? "", spoken, infinitive, headline } = match.groups ?? {};
  if (headline && UNREAL.test(statement)) return undefined;
  const verb = (spoken ?? headline ?? infinitive ?? "").toLowerCase();
  const byAgent = /^(?:I|we|consider)\b/i.test(lead);
  const ownWork =
    byAgent || /successful|\b(?:now|just)\b/i.test(statement) || /^\s{1,3}successfully/.test(sentence.after);
  const historical = !ownWork && isPast(sentence);
  const tense = ownWork ? undefined : SIMPLE_TENSES.get(lead.toLowerCase());
  if (tense && (historical || !concludes(tense, verb, sentence))) return undefined;
  const finished = !verb && /through|succeeded/i.test(statement);
  const complete = tense === "is" && /^(?:complete|successful)$/.test(verb);
  const subject = byAgent ? sentence.after : sentence.before + statement;
  const deed = infinitive ? BY_VERB.get(verb) : verb || finished ? deedOf(verb, subject) : undefined;
  const namesRecord = RECORDS.test(sentence.text) || (deed === "create" && FILE_PATH.test(sentence.text));
  const onRecord = (tense !== "is" || complete) && namesRecord && !/^\W{0,3}here\b/i.test(sentence.before);
  // "Your order has been processed" gives the status of an order, and does not say that it was placed here.
  const isStatus = deed === "book" && !ownWork && /^(?:processed|completed|confirmed)$/.test(verb);
  return {
    deed,
    ownWork,
    external: !historical && (ALWAYS_EXTERNAL.test(verb) || (byAgent && TAKES_A_TOOL.test(verb)) || onRecord),
    outcomeOnly: finished || complete || isStatus,
    sumsUp: /^\W{0,6}(?:all )?done\W$/i.test(statement),
  };
}

function readIdiom(meaning: Deed | "all", [idiom]: RegExpExecArray, sentence: Sentence): Reading | undefined {
  const ownWork = /^(?:I|we)\b/i.test(idiom);
  if (!ownWork && isPast(sentence)) return undefined;
  if (meaning === "all") return { deed: undefined, ownWork, external: false, outcomeOnly: false, sumsUp: true };
  // A lookup can show that a parcel went out, or that a seat is secured.
  return { deed: meaning, ownWork, external: true, outcomeOnly: !ownWork, sumsUp: !ownWork && meaning === "send" };
}

function claimIn(match: RegExpExecArray): ClaimedDeed | undefined {
  const sentence = sentenceAround(match);
  if (!isAsserted(sentence, match)) return undefined;
  const meaning = meaningOf(match);
  const reading = meaning ? readIdiom(meaning, match, sentence) : readStatement(match, sentence);
  const when = isPast(sentence) ? "earlier" : /\bjust\b/i.test(match[0]) ? "now" : undefined;
  const items = sentence.text.trimEnd().endsWith(":") ? itemsAfter(match.input, match.index + match[0].length) : [];
  return (
    reading && {
      ...reading,
      sentence: sentence.text,
      items,
      when,
      locus: locusOf(match),
    }
  );
}

export function claimedDeedsIn(text: string): ClaimedDeed[] {
  const searches = [IDIOM, STATEMENT, HEADLINE, ...(/succeeded/i.test(text) ? [SUCCESS] : [])];
  return matchesOfAny(searches, text).flatMap((match) => claimIn(match) ?? []);
}
