import { Problem } from "@/lib/base/problem";
import type { StepAnswer } from "@/lib/features/runs/step-entry";

type Ruling = Pick<StepAnswer, "outcome" | "reason" | "message" | "review"> & Partial<Pick<StepAnswer, "findings">>;

/** A step that may not go on, for protocols that can only say so as an error. */
export class Refusal extends Problem {
  readonly outcome: Ruling["outcome"];
  readonly review: string | undefined;
  /** The review is of this very step, and not of an earlier one that it waits behind. */
  readonly isUnderReview: boolean;

  constructor({ outcome, reason, message, review, findings = [] }: Ruling) {
    const code = outcome === "hold" ? "held" : (reason ?? "check_failed");
    const told =
      outcome === "hold"
        ? `Checksix is holding this step for review ${review}: ${message} Send the same again to take it up.`
        : `Checksix ${outcome === "halt" ? "halted this run" : "denied this step"} (${code}): ${message}`;
    super(403, code, told);
    this.outcome = outcome;
    this.review = review;
    this.isUnderReview = outcome === "hold" && findings.some(({ action }) => action === "hold");
  }
}
