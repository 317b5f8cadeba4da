import { defineCheck } from "../check";
import { errorIn, settingsOfTool } from "./tool-result";

const MESSAGE =
  "The act says ok, and its result holds an error. Treat the call as failed, and report it with ok: false.";

export const hiddenError = defineCheck({
  name: "hidden-error",
  summary: "A result that is reported as ok holds no error.",
  stages: ["act"],
  action: "flag",
  scan: ({ ok, output }) => (ok ? errorIn(output) : undefined),
  judge(facts, sign) {
    const { ok, output, error } = facts.step;
    if (ok && error?.message) return [{ path: "error", message: MESSAGE }];
    // Where a person has said which statuses to expect, the `status` check has the last word.
    if (!sign || (sign.field?.startsWith("status") && settingsOfTool(facts)?.expectStatus)) return [];
    const path = typeof output === "string" ? "output" : `output.${sign.field}`;
    return [{ path, span: sign.length ? { start: 0, end: sign.length } : undefined, message: MESSAGE }];
  },
});
