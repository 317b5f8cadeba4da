// Everyday ways of saying that something has been done, with no verb that names the deed.
import type { Deed } from "./deeds";
import { pattern } from "./text";

const IS = "(?:'s|'re| is| are| has been| have been)(?: (?:now|all|both|already|officially)){0,2}";
const I_HAVE = "(?:I|we)(?:'ve| have)?(?: (?:just|now|also|already))?";
const IT = "(?:it|that|this|them|everything)";
const THING = String.raw`(?:\w{1,20} ){0,3}`;
const MAIL = "(?:e-?mail|message|note|text|invite|invitation|reminder|reply|receipt|confirmation)s?";
const MONEY = String.raw`(?:refund|money|funds|credit|amount|[$€£][\d,.]{1,12})`;
const AT_END = String.raw`(?=\s{0,3}(?:[.!,;:—–\n]|$)| (?:now|for|and|with)\b)`;

/** `all` says that the task is over, and not what it was. */
const PHRASES: Partial<Record<Deed | "all", string[]>> = {
  all: [
    `(?:you|we|${IT})${IS} (?:set|good to go|squared away|sorted(?: out)?|handled|done|finished|fixed|resolved|taken care of|dealt with|wrapped up)${AT_END}`,
    `(?<=^|[.!,] )all (?:set|sorted|finished|taken care of)${AT_END}`,
    `${I_HAVE} (?:handled|sorted|done|did|dealt with|seen to|(?:taken|took) care of) ${IT}${AT_END}`,
    `consider ${IT} (?:done|handled|sorted)|${IT} (?:worked|did the trick)${AT_END}`,
  ],
  send: [
    `(?:went|(?:has|have|'s) gone) (?:out|off)(?=[.!,]|$| (?:to|just|this|a|at|successfully)\\b)|off (?:it|they) (?:went|goes|go)`,
    `${MAIL}${IS} (?:on (?:its|their|the) way|out|off|in \\w{1,12} inbox)`,
    `${I_HAVE} (?:shot|dropped|fired off) ${THING}${MAIL}`,
    `${I_HAVE} (?:pinged|messaged|texted|let (?:him|her|them|the \\w{1,20}) know|passed ${THING}(?:on|along))`,
  ],
  refund: [
    `${MONEY}${IS} (?:on (?:its|their|the) way|(?:heading|headed|going|coming) back|back (?:on|in))`,
    `${I_HAVE} (?:put|given|gave) ${THING}${MONEY} back`,
  ],
  cancel: [`(?:${I_HAVE}|${IS}) called (?:${IT} )?off`],
  book: [
    `you${IS} (?:booked|confirmed|signed up|registered|checked in|down) (?:on|for)`,
    `${I_HAVE} (?:signed you up|(?:got|put) you (?:on|down|in)|locked in|secured|grabbed you)|I have you (?:on|down)`,
    `(?:seat|spot|table|room|place|ticket)s?${IS} (?:secured|locked in|yours)`,
  ],
  pay: [`(?:invoice|bill|balance)${IS} (?:settled|cleared|paid (?:off|in full))|${I_HAVE} settled`],
  remove: [`${IS} gone for good|${I_HAVE} (?:got(?:ten)? rid of|(?:taken|took) ${THING}(?:down|off))`],
  create: [`${IS} (?:on|in) your calendar|${I_HAVE} (?:logged|filed|put ${THING}(?:on|in) your calendar)`],
  change: [
    `your (?:\\w{1,20} )?(?:line|account|card|subscription|service)(?:'s| is) (?:now active|active again)`,
    `(?:change|update|setting)s?(?:${IS} (?:in place|in effect|live)| (?:took|(?:has|have) taken) effect)`,
    `${I_HAVE} (?:put ${THING}through|turned ${THING}(?:on|off))`,
  ],
  deploy: [`(?:we|it|site|release|version|fix|build)${IS} live|${I_HAVE} (?:rolled (?:out|back)|shipped)`],
};

/** The group that matches is named after the deed. */
export const IDIOM = pattern(
  `(?:\\b|(?='))(?:${Object.entries(PHRASES)
    .map(([deed, phrases]) => `(?<${deed}>${phrases.join("|")})`)
    .join("|")})(?!\\w)`,
  "gi",
);

export const meaningOf = ({ groups = {} }: RegExpExecArray) =>
  Object.keys(PHRASES).find((name) => groups[name] !== undefined) as Deed | "all" | undefined;
