import { z } from "zod";
import { invalid } from "./problem";

const sayRequired: z.core.$ZodErrorMap = (issue) =>
  issue.input === undefined && issue.code !== "custom" ? "is required" : undefined;

/** Validates outside input, or throws a 400 that names the first field at fault. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // Parsing again keeps the error map, which turns off Zod's fast path, away from valid input.
  const [issue] = (schema.safeParse(input, { error: sayRequired }).error ?? result.error).issues;
  throw invalid(z.core.toDotPath(issue?.path ?? []), issue?.message ?? "is not valid");
}

/** Reads back JSON that Checksix validated before it stored it. */
export const fromStored = <Value>(json: string): Value => JSON.parse(json) as Value;
