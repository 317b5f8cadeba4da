import { hash } from "node:crypto";
import { canonicalJson, type Json } from "@/lib/base/json";
import type { Objection } from "../checks/check";
import { toolPolicy } from "../policy/tools";
import { allows } from "../vocabulary";
import { defineInvariant, noteOf } from "./define";

/** 96 bits, so that other arguments cannot be made to fit a permit. */
const ARGS_DIGEST_LENGTH = 16;

export const argsDigestOf = (args: Json): string =>
  hash("sha256", canonicalJson(args), "base64url").slice(0, ARGS_DIGEST_LENGTH);

const objection = (path: string, code: string, fault: string): Objection[] => [
  { path, code, message: `${fault} Send a decide, and run the tool only when it is permitted.` },
];

export const recordThenAct = defineInvariant("O-1", {
  stages: ["decide", "act"],
  scan: ({ args }) => (args === undefined ? undefined : argsDigestOf(args)),
  note: ({ step }, args) => (step.stage === "decide" ? args : undefined),
  exercises: ({ step }) => step.stage === "act",
  judge({ step, policy, run: { history } }, args) {
    if (step.stage !== "act") return [];
    const decision = step.decision === undefined ? undefined : history.step(step.decision);
    if (decision?.stage !== "decide") {
      if (step.tool !== undefined && toolPolicy(policy, step.tool)?.readOnly) return [];
      return objection(
        "decision",
        "no_permit",
        "This act has no permit, and the policy does not mark its tool readOnly.",
      );
    }
    if (!allows(decision.outcome) && step.fromTranscript) return [];
    if (!allows(decision.outcome))
      return objection("decision", "not_permitted", `This act's decision was answered ${decision.outcome}.`);
    if (!history.openPermit(decision.id))
      return objection("decision", "permit_reused", "An earlier act has used this permit.");
    if (step.tool !== undefined && step.tool !== decision.tool)
      return objection("tool", "other_tool", `The permit was for ${decision.tool}.`);
    const permitted = noteOf<string>(decision, "O-1");
    return args && permitted && args !== permitted
      ? objection("args", "other_arguments", "The permit was for other arguments.")
      : [];
  },
});
