import { MAX_NAME_LENGTH } from "../fields";
import { statusFits } from "../policy/tool-lists";
import { defineCheck } from "./check";
import { parsedOutput, settingsOfTool, statusIn } from "./tool-result";

export const status = defineCheck({
  name: "status",
  summary: "A tool's result has a status that the policy expects.",
  stages: ["act"],
  action: "halt",
  scan({ output }, { tools = {} }) {
    const found = Object.values(tools).some(({ expectStatus }) => expectStatus) && statusIn(parsedOutput(output));
    if (!found) return undefined;
    // No status that a policy lists is this long.
    const status = String(found.status).slice(0, MAX_NAME_LENGTH + 1);
    return { status, path: typeof output === "string" ? "output" : `output.${found.field}` };
  },
  judge(facts, found) {
    const expected = settingsOfTool(facts)?.expectStatus;
    if (!expected) return [];
    // A failure that gives no status has claimed nothing.
    if (found ? expected.some((one) => statusFits(one, found.status)) : !facts.step.ok) return [];
    const fault = found ? "has another" : "has none";
    return [
      {
        code: found ? "unexpected" : "missing",
        path: found?.path ?? "output",
        message: `The status should be ${expected.slice(0, 10).join(" or ")}, and this result ${fault}. Do not rely on it, or change the tool's expectStatus.`,
      },
    ];
  },
});
