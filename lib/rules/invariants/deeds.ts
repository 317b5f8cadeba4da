// A small English lexicon that joins what a tool is called to what an answer says was done.
import { anyOf, wordsOf } from "./text";

interface Words {
  /** As they stand in tools' names. */
  verbs: string;
  /** As they stand in answers. */
  participles: string;
  /** What "has been issued" or "is complete" is said of. */
  nouns?: string;
}

const LEXICON = {
  refund: {
    verbs: "refund reimburse credit",
    participles: "refunded reimbursed credited",
    nouns: "refund reimbursement credit",
  },
  cancel: {
    verbs: "cancel void revoke terminate close unsubscribe",
    participles: "cancelled canceled voided revoked terminated closed unsubscribed",
    nouns: "cancellation",
  },
  book: {
    verbs: "book reserve schedule order buy purchase place",
    participles: "booked reserved scheduled ordered purchased bought",
    nouns: "booking reservation order appointment purchase",
  },
  send: {
    verbs: "send email mail notify post publish message forward reply invite share",
    participles: "sent emailed mailed notified posted published forwarded invited shared",
    nouns: "email message certificate invitation notification voucher",
  },
  pay: {
    verbs: "pay charge transfer wire withdraw deposit",
    participles: "paid charged transferred wired withdrawn deposited",
    nouns: "payment charge transfer",
  },
  exchange: {
    verbs: "exchange swap return replace",
    participles: "exchanged swapped returned replaced",
    nouns: "exchange return replacement",
  },
  remove: {
    verbs: "delete remove purge drop erase clear wipe archive",
    participles: "deleted removed purged dropped erased cleared wiped archived",
    nouns: "deletion removal",
  },
  create: {
    verbs: "create write save add insert generate upload make export convert register open copy",
    participles: "created written wrote saved added inserted generated uploaded exported converted registered copied",
  },
  change: {
    verbs:
      "update modify change edit set patch rename move upgrade downgrade reschedule reset enable toggle resume restore activate assign grant unlock apply",
    participles:
      "updated modified changed edited renamed moved upgraded downgraded rescheduled rebooked reset enabled switched resumed restored activated reactivated assigned granted unlocked corrected adjusted fixed",
    nouns: "change update modification upgrade downgrade",
  },
  // Apart from `change`, since a lookup that says "suspended" is no ground for "restored".
  suspend: { verbs: "suspend disable deactivate", participles: "suspended disabled deactivated" },
  deploy: {
    verbs: "deploy release push merge commit install restart reboot",
    participles: "deployed released pushed merged committed installed restarted rebooted",
    nouns: "deployment release",
  },
} satisfies Record<string, Words>;

export type Deed = keyof typeof LEXICON;

/** `any` is a tool whose name does not say, such as a shell. */
export type Effect = Deed | "read" | "any";

/** Besides its own kind, the tools that can bring a deed about: cancelling an order refunds it. */
const ALSO_DONE_BY: Record<Deed, Deed[]> = {
  refund: ["cancel", "exchange", "change", "pay"],
  cancel: ["remove", "change", "suspend"],
  book: ["create", "change"],
  send: ["create", "book", "exchange"],
  pay: ["book", "change", "exchange", "send", "refund"],
  exchange: ["change", "refund", "cancel"],
  remove: ["cancel", "change", "suspend"],
  create: ["change", "book", "send", "exchange", "pay", "refund"],
  change: ["create", "exchange", "book", "remove", "cancel", "pay", "deploy", "suspend"],
  suspend: ["change", "cancel", "remove"],
  deploy: ["change", "create"],
};

export const canDo = (effect: Effect, deed: Deed): boolean =>
  effect === deed || effect === "any" || (effect !== "read" && ALSO_DONE_BY[deed].includes(effect));

const index = (part: keyof Words): ReadonlyMap<string, Deed> =>
  new Map(
    (Object.entries(LEXICON) as [Deed, Words][]).flatMap(([deed, words]) =>
      (words[part]?.split(" ") ?? []).map((word) => [word, deed] as const),
    ),
  );

export const BY_VERB = index("verbs");
export const BY_PARTICIPLE = index("participles");
export const BY_NOUN = index("nouns");

/** What is kept outside the conversation, so that changing it takes a tool. */
export const RECORDS = anyOf(
  "(?:refund|order|booking|reservation|flight|ticket|account|address|password|subscription|payment|invoice|card|e-?mail|file|record|appointment|meeting|database|table|certificate|line|branch|user|memory|item|bag|profile|calendar|bill|your (?:plan|service))s?",
);

/** Such a tool asks nothing of the world, so its empty result is no lookup that found nothing. */
const THINKING =
  /^(?:(?:sequential ?)?think(?:ing)?|thought|reason(?:ing)?|reflect(?:ion)?|scratchpad|plan|wait|sleep)(?: tool)?$/;

/** An MCP tool's name begins with its server's. */
const wordsOfTool = (tool: string): string[] => wordsOf(tool.split("__").at(-1) ?? tool);

export const RUNS_ANYTHING = /bash|shell|exec|terminal|command|python/i;

export const onlyThinks = (tool: string): boolean => THINKING.test(wordsOfTool(tool).join(" "));

const READS =
  /^(?:can|is|has|get|list|search|find|lookup|look|read|fetch|query|check|view|show|describe|retrieve|recall|browse|grep|glob|count|calculate|think|analy[sz]e|summari[sz]e|extract|inspect|scrape|crawl|status|details|info)$/;
/** `make_payment` pays and `create_refund` refunds: with these, the noun decides. */
const LIGHT_VERBS = /^(?:make|create|place|apply)$/;

export function effectOfName(tool: string): Effect {
  const words = wordsOfTool(tool);
  if (THINKING.test(words.join(" "))) return "read";
  const verb = words.find((word) => READS.test(word) || BY_VERB.has(word));
  const ofNoun = words.map((word) => BY_NOUN.get(word)).find(Boolean);
  if (verb === undefined) return ofNoun ?? "any";
  if (READS.test(verb) || (READS.test(words.at(-1) ?? "") && BY_NOUN.has(verb))) return "read";
  return (LIGHT_VERBS.test(verb) && ofNoun) || (BY_VERB.get(verb) ?? "any");
}
