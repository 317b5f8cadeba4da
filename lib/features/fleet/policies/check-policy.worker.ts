// Validating a policy compiles its schemas and patterns, which takes seconds for a large one.
import { writeJson } from "@/lib/base/json";
import { defineTask } from "@/lib/base/pool/task";
import { type PolicyValidation, validatePolicy, validatePolicyText } from "@/lib/rules/judging/validate-policy";
import { MAX_POLICY_BYTES } from "@/lib/rules/policy/text";

/** `text` is JSON or YAML. */
export type Draft = { text: string } | { value: unknown };

export default defineTask("check-policy", (draft: Draft): PolicyValidation => {
  if ("text" in draft) return validatePolicyText(draft.text);
  if (Buffer.byteLength(writeJson(draft.value)) <= MAX_POLICY_BYTES) return validatePolicy(draft.value);
  return { faults: [{ path: "", message: `A policy is at most ${MAX_POLICY_BYTES} bytes.` }] };
});
