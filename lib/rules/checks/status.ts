import { defineCheck } from "../check";
import { parsedOutput, settingsOfTool, statusIn } from "./tool-result";

function fits(expected: string | number, status: string | number): boolean {
  const [wanted, given] = [String(expected).toLowerCase(), String(status).toLowerCase()];
  return /^\dxx$/.test(wanted) ? /^\d{3}$/.test(given) && given[0] === wanted[0] : wanted === given;
}

export const status = defineCheck({
  name: "status",
  summary: "A tool's result has a status that the policy expects.",
  stages: ["act"],
  action: "halt",
  judge(facts) {
    const expected = settingsOfTool(facts)?.expectStatus;
    if (!expected) return [];
    const { ok, output } = facts.step;
    const found = statusIn(parsedOutput(output));
    // A failure that gives no status has claimed nothing.
    if (found ? expected.some((one) => fits(one, found.status)) : !ok) return [];
    const fault = found ? "has another" : "has none";
    return [
      {
        code: found ? "unexpected" : "missing",
        path: found && typeof output !== "string" ? `output.${found.field}` : "output",
        message: `The status should be ${expected.slice(0, 10).join(" or ")}, and this result ${fault}. Do not rely on it, or change the tool's expectStatus.`,
      },
    ];
  },
});
