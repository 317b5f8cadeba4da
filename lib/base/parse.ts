import { z } from "zod";
import { invalid } from "./problem";

const UNITS: Record<string, string> = { string: " characters", array: " items" };
const FORMATS: Record<string, string> = {
  url: "a web address, such as https://example.com",
  email: "an email address",
  datetime: "a time in ISO 8601, such as 2030-01-31T10:00:00Z",
};

/** People read these beside a form's field. A schema's own message comes first, and Zod's is the last resort. */
const inPlainWords: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined && issue.code !== "custom") return "is required";
  if (issue.code === "invalid_format") return FORMATS[issue.format] && `must be ${FORMATS[issue.format]}`;
  if (issue.code !== "too_small" && issue.code !== "too_big") return undefined;
  const unit = UNITS[issue.origin] ?? "";
  const verb = unit ? "must have" : "must be";
  if (issue.code === "too_big") return `${verb} ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}${unit}`;
  if (unit && issue.minimum === 1) return "must not be empty";
  return `${verb} ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}${unit}`;
};

/** Validates outside input, or throws a 400 that names the first field at fault. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // Parsing again keeps the error map, which turns off Zod's fast path, away from valid input.
  const [issue] = (schema.safeParse(input, { error: inPlainWords }).error ?? result.error).issues;
  throw invalid(z.core.toDotPath(issue?.path ?? []), issue?.message ?? "is not valid");
}

/** Reads back JSON that Checksix validated before it stored it. */
export const fromStored = <Value>(json: string): Value => JSON.parse(json) as Value;
