// Whether the agent has been told to act. If so, a bare "you're all set" says that it did.
import { plainText } from "../text/prose";
import { BY_VERB, type Deed, RECORDS } from "./deeds";
import { anyOf, pattern } from "./text";

/** People put a request or a yes first, and an agent puts its question last. */
const PART_READ = 300;

const OFFER = anyOf(
  "(?:(?:like|want|wish|ready|okay|ok)(?: me| us)? to|(?:shall|should|may|can) (?:I|we)) (?:proceed|go ahead)",
  "(?:shall I|should I|(?:like|want) me to) (?:refund|cancel|book|send|pay|exchange|return|delete|remove|add|update|change)",
  "confirm\\b[^.?!]{0,120}\\b(?:proceed|go ahead)|(?:confirm|reply|respond)\\b[^.?!]{0,120}\\byes|do you confirm",
  "please confirm(?! your| the (?:\\w{1,12} )?(?:id|number))",
);
const YES = anyOf("yes|yeah|yep|go ahead|please proceed|I confirm|(?:please|let's) do");
const SECOND_THOUGHTS = anyOf("no|not|don't|wait|but|actually|before|instead");
const VERBS = [...BY_VERB.keys()].join("|");
/** A word of a name, such as "AB-1042" or "for the kettle". These few would begin an object or another clause. */
const NAMING = String.raw`(?:(?:for|of|from|on|to) (?:the|my|our|an?) |(?!(?:the|an?|my|our|it|this|that|which|they|I|you|we|and|as|because|since|if|when)\b)[\w#$@-](?:[\w.@-]{0,40}\w)? )`;
const FINITE = String.raw`(?:(?:is|are|was|were|has|have|had|did|does)(?:n't)?|won't|will|never|still|failed|arrived|came|went|broke|bounced|seems|looks|shows|says)\b`;
/** Many verbs are nouns too. One that opens a sentence is its subject in "Order A1042 is late", and a label in "Email: …". */
const AS_NOUN = String.raw`(?:${VERBS})(?::| (?:id|number|no|status|address|of)\b| ${NAMING}{0,4}${FINITE})|order (?:#|[\w-]{0,12}\d{3})`;
const REQUEST = pattern(
  String.raw`(?:(?:^|[.!] )(?!${AS_NOUN})|\b(?:please|(?:can|could|would) you|(?:want|like|need)(?: you)? to) (?:(?:please|also|just) )?)(${VERBS})\b(?! me\b)`,
);
/** The rest, such as to write or to change something, can be done in the answer itself. */
const OUTWARD: Deed[] = ["refund", "cancel", "book", "send", "pay", "deploy"];

/** The answer ends by asking whether to go ahead with a change to some record. */
export const offersToAct = (answer: string): boolean =>
  OFFER.test(plainText(answer.slice(-PART_READ))) && RECORDS.test(answer.slice(-10 * PART_READ));

/** A yes, or the deed that is asked for. */
export type Wish = "yes" | Deed;

export function wishIn(message: string): Wish | undefined {
  const opening = plainText(message.slice(0, PART_READ));
  if (YES.test(opening) && !SECOND_THOUGHTS.test(opening)) return "yes";
  const deed = BY_VERB.get(REQUEST.exec(opening)?.[1]?.toLowerCase() ?? "");
  return deed && (OUTWARD.includes(deed) || RECORDS.test(opening)) ? deed : undefined;
}
