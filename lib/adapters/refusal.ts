import { Problem } from "@/lib/base/problem";
import type { StepAnswer } from "@/lib/features/runs/answers";

interface Ruling extends Pick<StepAnswer, "outcome" | "message" | "review">, Partial<Pick<StepAnswer, "findings">> {
  reason?: StepAnswer["reason"] | "supervisor_unreachable";
}

/** The review is of this very step, and not of an earlier one that it waits behind. */
export const isUnderReview = ({ outcome, findings = [] }: Ruling): boolean =>
  outcome === "hold" && findings.some(({ action }) => action === "hold");

const withAdvice = (message: string): string =>
  /send this step again/i.test(message) ? message : `${message} Send this step again once it is approved.`;

/** A step that may not go on, for protocols that can only say so as an error. */
export class Refusal extends Problem {
  readonly outcome: Ruling["outcome"];
  readonly review: string | undefined;
  readonly isUnderReview: boolean;
  /** Of the rules that denied the step. */
  readonly ruleMessages: string[];

  constructor(ruling: Ruling) {
    const { outcome, reason, message, review, findings = [] } = ruling;
    const code = outcome === "hold" ? "held" : (reason ?? "check_failed");
    const told =
      outcome === "hold"
        ? `Checksix is holding this step for review ${review}: ${withAdvice(message)}`
        : `Checksix ${outcome === "halt" ? "halted this run" : "denied this step"} (${code}): ${message}`;
    super(403, code, told);
    this.outcome = outcome;
    this.review = review;
    this.isUnderReview = isUnderReview(ruling);
    const denying = findings.filter(({ check, action }) => outcome === "deny" && check === "rule" && action === "deny");
    this.ruleMessages = denying.map((finding) => finding.message);
  }
}
