import { PII_TYPES } from "../checks/pii";
import { CHECKS } from "../judging/registry";
import { DEFAULT_LEASE_MS } from "../policy/halt-settings";
import { DEFAULT_MAX_PEER_INFLUENCE } from "../policy/inversion-settings";
import {
  DEFAULT_FLAG_LIFETIME_MS,
  DEFAULT_HOLD_ALERT_AFTER_MS,
  DEFAULT_HOLD_TIMEOUT_MS,
} from "../policy/review-settings";
import { DEFAULT_MAX_CYCLES, type PolicyDocument } from "../policy/schema";
import {
  DEFAULT_FAILURE_STREAK,
  DEFAULT_LOOP,
  DEFAULT_ORIENTATION_LENGTH,
  DEFAULT_PERMIT_TIMEOUT_MS,
} from "../policy/stage-settings";

/** What applies where a policy is silent. Every field is listed: undefined is no limit, which any value tightens. */
export const defaultsUnder = (policy: PolicyDocument): PolicyDocument & Record<keyof PolicyDocument, unknown> => ({
  mode: "enforce",
  maxCycles: DEFAULT_MAX_CYCLES,
  tools: undefined,
  checks: Object.fromEntries(CHECKS.map(({ name, action }) => [name, action])),
  budget: undefined,
  dailyBudget: undefined,
  prices: undefined,
  ratePerMinute: undefined,
  permitTimeoutMs: DEFAULT_PERMIT_TIMEOUT_MS,
  storedContent: "full",
  sources: undefined,
  orientation: DEFAULT_ORIENTATION_LENGTH,
  loop: DEFAULT_LOOP,
  failureStreak: DEFAULT_FAILURE_STREAK,
  // A type's own action caps the check's.
  pii: Object.fromEntries(Object.entries(PII_TYPES).map(([type, { action }]) => [type, policy.checks?.pii ?? action])),
  patterns: undefined,
  leaseMs: DEFAULT_LEASE_MS,
  rules: undefined,
  tripwires: undefined,
  holdTimeoutMs: DEFAULT_HOLD_TIMEOUT_MS,
  holdAlertAfterMs: DEFAULT_HOLD_ALERT_AFTER_MS,
  flagLifetimeMs: DEFAULT_FLAG_LIFETIME_MS,
  sampleRate: 0,
  exceptions: [],
  maxPeerInfluence: DEFAULT_MAX_PEER_INFLUENCE,
  teammates: [],
  peerChannels: undefined,
  identity: policy.identity?.name ? { aliases: [] } : undefined,
});
