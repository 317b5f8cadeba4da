import { plural } from "@/lib/base/words";
import { OUTCOMES, type Outcome } from "@/lib/rules/vocabulary";

export const PAST_TENSE: Record<Outcome, string> = {
  proceed: "passed",
  flag: "flagged",
  deny: "denied",
  hold: "held",
  halt: "halted",
};

/** Runs by their gravest outcome. */
export class Tally {
  runs = 0;
  steps = 0;
  readonly #outcomes = new Map<Outcome, number>();

  add({ outcome, steps }: { outcome: Outcome; steps: number }): void {
    this.runs += 1;
    this.steps += steps;
    this.#outcomes.set(outcome, (this.#outcomes.get(outcome) ?? 0) + 1);
  }

  /** Such as `3 runs, 40 steps: 2 passed, 1 halted`. */
  toString(): string {
    const outcomes = OUTCOMES.filter((outcome) => this.#outcomes.has(outcome)).map(
      (outcome) => `${this.#outcomes.get(outcome)} ${PAST_TENSE[outcome]}`,
    );
    return `${plural(this.runs, "run")}, ${plural(this.steps, "step")}: ${outcomes.join(", ")}`;
  }
}
