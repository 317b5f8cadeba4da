import { STAGES } from "../vocabulary";
import { defineCheck } from "./check";
import { objectionsTo } from "./sensitive";

export const secret = defineCheck({
  name: "secret",
  summary: "No key, token or password reaches the agent or leaves it.",
  stages: STAGES,
  action: "flag",
  backtest: { content: "findsMasked" },
  scan(step, _policy, { passages }) {
    const advice =
      step.stage === "observe" || step.stage === "act"
        ? "Keep it out of what the agent reads, and replace it if it is real."
        : "Let the tool hold it in place of the agent, and replace it if it has been sent.";
    return objectionsTo(
      passages,
      ({ secrets }) => secrets,
      (kind) =>
        kind === "custom"
          ? { action: "halt", message: `This matches one of the policy's patterns.secret. ${advice}` }
          : { message: `This looks like a secret (${kind.replaceAll("_", " ")}). ${advice}` },
    );
  },
  judge: (_facts, objections) => objections,
});
