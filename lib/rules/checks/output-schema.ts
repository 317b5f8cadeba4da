import { defineCheck } from "../check";
import { schemaObjections } from "./schema";
import { parsedOutput, settingsOfTool } from "./tool-result";

export const outputSchema = defineCheck({
  name: "output-schema",
  summary: "A tool's result meets the JSON Schema that the policy gives it.",
  stages: ["act"],
  action: "halt",
  backtest: { content: "misledByMasks" },
  // An act names its decision and not its tool, so this cannot be done before the run is known.
  judge(facts) {
    const { step, policy } = facts;
    const schema = step.ok ? settingsOfTool(facts)?.outputSchema : undefined;
    if (!schema) return [];
    return schemaObjections(
      schema,
      "output",
      schema.type === "string" ? step.output : parsedOutput(step.output),
      policy,
    );
  },
});
