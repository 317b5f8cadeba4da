// For each field of a policy, what is stricter. A tool's fields are in tool-lists.ts.
import { PRECEDENCE } from "../vocabulary";
import { fieldOf } from "./draft";
import { coveredBy, overlapsOf } from "./globs";
import type { PolicyException } from "./review-settings";
import type { PolicyDocument } from "./schema";
import { allOfBoth, commonPart, higher, identical, lower, ranked, tableOf } from "./strictness";

const graverAction = ranked(PRECEDENCE);

const commonItems = commonPart(Object.is);

const commonNames = {
  stricter(one: string[], other: string[]) {
    const withNew = (kept: string[], more: string[]) => {
      const isKept = coveredBy(kept);
      return [...kept, ...more.filter((name) => !isKept(name))];
    };
    return withNew(withNew(one.filter(coveredBy(other)), other.filter(coveredBy(one))), overlapsOf(one, other));
  },
};

const commonExceptions = commonPart<PolicyException>(({ note, ...wide }, narrow) =>
  Object.entries(wide).every(([field, value]) => fieldOf(narrow, field) === value),
);

/** What they match is masked, and so hidden from `ask` rules and from the checks that read earlier steps. */
const maskingPatterns = { ...allOfBoth, fleetOnly: true } as const;

const budget = { fields: { tokens: lower, usd: lower, toolCalls: lower } };

export const POLICY_STRICTNESS = tableOf<Omit<PolicyDocument, "tools">>({
  mode: { ...ranked(["watch", "enforce"]), mustAgree: true },
  maxCycles: lower,
  checks: { each: graverAction },
  budget,
  dailyBudget: budget,
  // A low price makes a budget go further.
  prices: { each: { ...identical, fleetOnly: true } },
  ratePerMinute: lower,
  permitTimeoutMs: lower,
  // More keeps personal data, and less blinds the checks and the auditor.
  storedContent: identical,
  sources: { fields: { kinds: commonItems, channels: commonNames, peers: commonNames } },
  orientation: { fields: { minLength: higher, maxLength: lower, forbiddenIntents: allOfBoth } },
  // A wider window finds more repeats, and flags a long poll later.
  loop: { fields: { window: identical, flagAt: lower, haltAt: lower, failuresAt: lower, pauseMs: higher } },
  failureStreak: lower,
  pii: {
    fields: {
      email: graverAction,
      phone: graverAction,
      ip: graverAction,
      card: graverAction,
      iban: graverAction,
      national_id: graverAction,
    },
  },
  patterns: { fields: { injection: allOfBoth, secret: maskingPatterns, pii: maskingPatterns } },
  leaseMs: lower,
  rules: "adds up",
  tripwires: "adds up",
  holdTimeoutMs: lower,
  holdAlertAfterMs: lower,
  flagLifetimeMs: higher,
  sampleRate: higher,
  exceptions: commonExceptions,
  maxPeerInfluence: lower,
  teammates: commonNames,
  // Marking a channel as a teammate's would hide the peer that a tool's setting names.
  peerChannels: { each: { ...identical, fleetOnly: true } },
  identity: {
    fields: { name: identical, aliases: commonItems, operator: identical, mission: identical, systemPrompt: identical },
  },
});
