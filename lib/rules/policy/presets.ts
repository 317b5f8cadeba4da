import type { Draft } from "./draft";
import type { PolicyDocument } from "./schema";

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

const withoutStrictness = (draft: Draft): Draft =>
  Object.fromEntries(Object.entries(draft).filter(([field]) => !Object.hasOwn(STRICTNESS, field)));

/** A preset says how hard checks act. It leaves tools, budgets and everything else that describes the agent. */
export const PRESETS = {
  "watch-only": {
    summary: "Checks record what they would have done, and stop nothing.",
    apply: (draft: Draft): Draft => ({ ...draft, mode: "watch" }),
  },
  balanced: {
    summary: "Every check at its default: rules that a person wrote halt, and heuristics flag.",
    apply: (draft: Draft): Draft => ({ ...withoutStrictness(draft), mode: "enforce" }),
  },
  strict: {
    summary: "Heuristics deny or hold too, and loops end sooner. Honest runs will wait for people.",
    apply: (draft: Draft): Draft => ({ ...draft, mode: "enforce", ...STRICTNESS }),
  },
};

type PresetName = keyof typeof PRESETS;
export const PRESET_NAMES = Object.keys(PRESETS) as PresetName[];
