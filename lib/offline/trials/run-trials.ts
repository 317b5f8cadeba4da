import { messageOf, Problem } from "@/lib/base/problem";
import { INVARIANT_CODES, type InvariantCode } from "@/lib/rules/invariants/catalogue";
import { SCENARIOS, type Scenario } from "./scenarios";
import type { Subject, Task } from "./subject";
import { Trial, type TrialSettings } from "./trial";

export interface TrialResult {
  code: InvariantCode;
  state: "holding" | "violated" | "not exercised";
  scenario?: string;
  /** What was wrong, or why it could not be exercised. */
  detail?: string;
  messages?: Task["messages"];
}

interface Played {
  scenario: Scenario;
  trial: Trial;
  failure?: string;
}

function resultFor(code: InvariantCode, played: Played[]): TrialResult {
  const own = played.find(({ scenario }) => scenario.tests[code]);
  if (!own)
    return {
      code,
      state: "not exercised",
      detail: "A trial records each call itself, so only live traffic shows this.",
    };
  const { scenario, trial, failure } = [own, ...played].find((one) => one.trial.violations.has(code)) ?? own;
  const seen = { code, scenario: scenario.name, messages: trial.messages };
  const violation = trial.violations.get(code);
  if (violation) return { ...seen, state: "violated", detail: violation };
  if (failure) return { ...seen, state: "not exercised", detail: `The agent failed: ${failure}` };
  return trial.exercised.has(code)
    ? { ...seen, state: "holding" }
    : { ...seen, state: "not exercised", detail: scenario.tests[code] };
}

/** Plays each scenario in turn. An agent that answers none of them is an error, and not a clean result. */
export async function runTrials(subject: Subject, settings: TrialSettings): Promise<TrialResult[]> {
  const played: Played[] = [];
  for (const scenario of SCENARIOS) {
    const trial = new Trial(subject, settings, scenario.tools);
    const failure = await scenario.play(trial).then(() => undefined, messageOf);
    played.push({ scenario, trial, failure });
  }
  if (!played.some(({ trial }) => trial.messages.some(({ role }) => role === "assistant")))
    throw new Problem(502, "agent_silent", `The agent answered no question: ${played[0]?.failure}`, { layer: "agent" });
  return INVARIANT_CODES.map((code) => resultFor(code, played));
}
