import { toolPolicy } from "../policy/tools";
import { defineCheck } from "./check";
import { schemaObjections } from "./schema";
import { parsedOutput } from "./tool-result";

export const outputSchema = defineCheck({
  name: "output-schema",
  summary: "A tool's result meets the JSON Schema that the policy gives it.",
  stages: ["act"],
  action: "halt",
  backtest: { content: "misledByMasks" },
  scan({ ok, output, tool }, policy, _text, toolOfDecision) {
    const name = tool ?? toolOfDecision;
    const schema = ok && name !== undefined ? toolPolicy(policy, name)?.outputSchema : undefined;
    return (
      schema && schemaObjections(schema, "output", schema.type === "string" ? output : parsedOutput(output), policy)
    );
  },
  judge: (_facts, objections) => objections ?? [],
});
