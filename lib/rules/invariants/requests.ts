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
const REQUEST = pattern(
  String.raw`(?:^|[.!] |\b(?:please|(?:can|could|would) you|(?:want|like|need)(?: you)? to) (?:(?:please|also|just) )?)(${[...BY_VERB.keys()].join("|")})\b(?! me\b)`,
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
