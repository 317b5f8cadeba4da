import type { Json } from "@/lib/base/json";
import type { Policy } from "../policy/schema";
import { toolPolicy } from "../policy/tools";
import { firstViolation, type JsonSchema } from "../text/json-schema";
import { pathOf } from "../text/passage";
import { callOf } from "./call";
import { defineCheck, type Objection } from "./check";

export function schemaObjections(
  schema: JsonSchema | undefined,
  field: "args" | "output",
  value: Json | undefined,
  policy: Policy,
): Objection[] {
  const violation = schema && firstViolation(schema, value);
  if (!violation) return [];
  const path = pathOf(field, violation.path, policy);
  const advice =
    field === "args"
      ? "Correct the arguments, or change the tool's schema"
      : "Do not rely on this result. Repair the tool, or change its outputSchema";
  return [{ code: violation.keyword, path, message: `${path} ${violation.message}. ${advice} in the policy.` }];
}

export const schema = defineCheck({
  name: "schema",
  summary: "A tool's arguments meet the JSON Schema that the policy gives it.",
  stages: ["decide", "act"],
  action: "halt",
  backtest: { content: "misledByMasks" },
  scan: ({ tool, args }, policy) =>
    tool === undefined || args === undefined
      ? []
      : schemaObjections(toolPolicy(policy, tool)?.schema, "args", args, policy),
  judge: (facts, objections) => (objections.length > 0 && callOf(facts) ? objections : []),
});
