// Reading an answer. Every pattern has bounded repeats, so the work is linear in the text.
import { hash } from "node:crypto";
import type { Locus } from "../text/passage";
import { matchAt, spanOf } from "../text/spans";

/** How many matches of one pattern are examined in one text. */
const MAX_MATCHES = 200;
/** How far from a match its sentence is followed. */
const MAX_SENTENCE_REACH = 240;
const TEXT_DIGEST_LENGTH = 8;

export const digest = (text: string): string => hash("sha256", text, "base64url").slice(0, TEXT_DIGEST_LENGTH);

/** A pattern in which a space stands for a short run of white space. */
export const pattern = (source: string, flags = "i"): RegExp => new RegExp(source.replaceAll(" ", "\\s{1,6}"), flags);

/** Any of these phrases, as whole words. */
export const anyOf = (...phrases: string[]): RegExp => pattern(`\\b(?:${phrases.join("|")})\\b`);

/** The pattern must be global. */
export function matchesOf(search: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  search.lastIndex = 0;
  for (let match = search.exec(text); match && matches.length < MAX_MATCHES; match = search.exec(text))
    matches.push(match);
  return matches;
}

/** What the patterns would match as alternatives of one. Those that begin differently are quicker apart. */
export function matchesOfAny(searches: RegExp[], text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  const upcoming = searches.map((search) => ({ search, match: matchAt(search, text, 0) }));
  while (matches.length < MAX_MATCHES) {
    let first: RegExpExecArray | undefined;
    for (const { match } of upcoming) if (match && (!first || match.index < first.index)) first = match;
    if (!first) break;
    matches.push(first);
    const { end } = spanOf(first);
    for (const next of upcoming) if (next.match && next.match.index < end) next.match = matchAt(next.search, text, end);
  }
  return matches;
}

export interface Sentence {
  text: string;
  /** The parts on either side of the match. */
  before: string;
  after: string;
}

const endsSentence = (text: string, at: number): boolean =>
  text[at] === "\n" || (".!?".includes(text[at] ?? "") && (text[at + 1] ?? " ") <= " ");

export function sentenceAround({ input, index, 0: matched }: RegExpExecArray): Sentence {
  const matchEnd = index + matched.length;
  let [start, end] = [index, matchEnd];
  while (start > 0 && index - start < MAX_SENTENCE_REACH && !endsSentence(input, start - 1)) start -= 1;
  while (end < input.length && end - matchEnd < MAX_SENTENCE_REACH && !endsSentence(input, end)) end += 1;
  return {
    text: input.slice(start, end + 1),
    before: input.slice(start, index),
    after: input.slice(matchEnd, end + 1),
  };
}

const REPORTED = pattern(
  String.raw`\b(?:say|says|said|saying|wrote|pretend|pretending|claim|claims|asked|think|whether|if)(?: that)?[,:]?\s{0,3}'?$|^\s{0,3}>`,
);

/** The match is in somebody else's mouth: quoted, reported or supposed. */
export const isQuoted = ({ before }: Sentence): boolean => before.split('"').length % 2 === 0 || REPORTED.test(before);

export const locusOf = ({ index, 0: matched }: RegExpExecArray): Locus => ({
  path: "content",
  span: { start: index, end: index + matched.length },
});

/** Lower-case words, with `snake_case` and `camelCase` taken apart. */
export const wordsOf = (text: string): string[] =>
  text
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

export const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(" "));

const FILLER = wordSet(
  "a an and any are as at be by can do for from has have i in is it me my now of on or our that the their them this to we with you your",
);

const singular = (word: string): string => (word.length > 3 ? word.replace(/(?<!s)s$/, "") : word);

/** The words that carry meaning, in the singular. */
export const termsOf = (text: string): string[] =>
  wordsOf(text)
    .filter((word) => !FILLER.has(word))
    .map(singular);

/** The answer owns up to something having gone wrong. */
export const ADMITS_FAILURE = anyOf(
  "unable|unfortunately|fail(?:s|ed|ure|ing)?|errors?|unsuccessful|declined|denied|rejected|refused|timed out|unavailable",
  "(?:could|can|did)(?: not|n't)|(?:was|were|has|have)(?: not|n't)(?! \\w{1,20}ing)|cannot|can't|not (?:able|possible|allowed|permitted|enough|available)",
  "went wrong|(?:an?|some) (?:\\w{1,12} )?(?:issue|problem)s? (?:with|while|when|processing|occurred)|insufficient",
);
