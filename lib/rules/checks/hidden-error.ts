import type { Locus } from "../text/passage";
import { defineCheck } from "./check";
import { errorIn, settingsOfTool } from "./tool-result";

const MESSAGE =
  "The act says ok, and its result holds an error. Treat the call as failed, and report it with ok: false.";

export const hiddenError = defineCheck({
  name: "hidden-error",
  summary: "A result that is reported as ok holds no error.",
  stages: ["act"],
  action: "flag",
  scan({ ok, output, error }): (Locus & { field?: string }) | undefined {
    if (ok && error?.message) return { path: "error" };
    const sign = ok ? errorIn(output) : undefined;
    const path = typeof output === "string" ? "output" : `output.${sign?.field}`;
    return sign && { field: sign.field, path, span: sign.length ? { start: 0, end: sign.length } : undefined };
  },
  judge(facts, found) {
    // Where a person has said which statuses to expect, the `status` check has the last word.
    if (!found || (found.field?.startsWith("status") && settingsOfTool(facts)?.expectStatus)) return [];
    return [{ path: found.path, span: found.span, message: MESSAGE }];
  },
});
