import type { Policy } from "../policy/schema";
import { defineCheck } from "./check";
import { schemaObjections } from "./schema";
import { parsedOutput, settingsOfTool } from "./tool-result";

const outputSchemasOf = ({ tools = {} }: Policy) =>
  Object.values(tools).flatMap(({ outputSchema }) => (outputSchema ? [outputSchema] : []));

export const outputSchema = defineCheck({
  name: "output-schema",
  summary: "A tool's result meets the JSON Schema that the policy gives it.",
  stages: ["act"],
  action: "halt",
  backtest: { content: "misledByMasks" },
  // An act names its decision and not its tool, so the result is tried against each tool's schema.
  scan({ ok, output }, policy) {
    const schemas = ok ? outputSchemasOf(policy) : [];
    const parsed = schemas.length > 0 ? parsedOutput(output) : undefined;
    return schemas.map((schema) =>
      schemaObjections(schema, "output", schema.type === "string" ? output : parsed, policy),
    );
  },
  judge(facts, bySchema) {
    const schema = settingsOfTool(facts)?.outputSchema;
    return (schema && bySchema[outputSchemasOf(facts.policy).indexOf(schema)]) ?? [];
  },
});
