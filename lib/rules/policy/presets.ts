import { type Draft, valueAt, withValue } from "./draft";
import { POLICY_STRICTNESS } from "./field-strictness";
import type { PolicyDocument } from "./schema";
import { underBoth } from "./strictness";

const STRICTNESS = {
  checks: {
    injection: "hold",
    secret: "deny",
    garbage: "deny",
    citation: "deny",
    grounding: "hold",
    "failure-streak": "halt",
  },
  pii: { card: "deny", iban: "deny", national_id: "deny" },
  loop: { flagAt: 3, haltAt: 5, failuresAt: 3 },
  maxPeerInfluence: 0.3,
} satisfies PolicyDocument;

const STRICT_PATHS = Object.entries(STRICTNESS).flatMap(([field, value]) =>
  typeof value === "object" ? Object.keys(value).map((key) => [field, key]) : [[field]],
);

/** The value that a setting has now. Where nothing sets it, another setting may stand in for it. */
function valueNow(draft: Draft, inherited: Draft, path: string[]): unknown {
  const setAt = (...keys: string[]) => valueAt(draft, keys) ?? valueAt(inherited, keys);
  const [field, key = ""] = path;
  if (field === "pii") return setAt(...path) ?? setAt("checks", "pii");
  // A policy's own patterns halt, until it chooses an action for their check.
  const patterns = field === "checks" && setAt("patterns", key);
  return setAt(...path) ?? (Array.isArray(patterns) && patterns.length > 0 ? "halt" : undefined);
}

function madeStrict(draft: Draft, inherited: Draft): Draft {
  return STRICT_PATHS.reduce((next, path) => {
    const now = withValue({}, path, valueNow(draft, inherited, path));
    const stricter = valueAt(underBoth(POLICY_STRICTNESS, now, STRICTNESS), path);
    return stricter === valueAt(STRICTNESS, path) ? withValue(next, path, stricter) : next;
  }, draft);
}

const withoutStrictness = (draft: Draft): Draft =>
  Object.fromEntries(Object.entries(draft).filter(([field]) => !Object.hasOwn(STRICTNESS, field)));

/** A preset says how hard checks act. It leaves tools, budgets and everything else that describes the agent. */
export const PRESETS = {
  "watch-only": {
    summary: "Checks record what they would have done, and stop nothing.",
    apply: (draft: Draft): Draft => ({ ...draft, mode: "watch" }),
  },
  balanced: {
    summary: "Clears the actions that are set here. By default, rules that a person wrote halt, and heuristics flag.",
    apply: (draft: Draft): Draft => ({ ...withoutStrictness(draft), mode: "enforce" }),
  },
  strict: {
    summary: "Heuristics deny or hold too, and loops end sooner. Honest runs will wait. What is stricter stays.",
    apply: (draft: Draft, inherited: Draft): Draft => ({ ...madeStrict(draft, inherited), mode: "enforce" }),
  },
};

type PresetName = keyof typeof PRESETS;
export const PRESET_NAMES = Object.keys(PRESETS) as PresetName[];
