// The file of cases that `checksix policy test` runs. A case names what a rule sees as the rule does.
import { z } from "zod";
import { nameOfFile, readText } from "@/lib/base/files/read";
import { setupProblem } from "@/lib/base/problem";
import type { PolicyFault } from "@/lib/rules/answers";
import { jsonField, nameField, tagsField } from "@/lib/rules/fields";
import { parseByHand } from "@/lib/rules/judging/validate-policy";
import { describeFault, MAX_POLICY_BYTES, parsePolicyText } from "@/lib/rules/policy/text";
import { OUTCOMES } from "@/lib/rules/vocabulary";
import { readTime } from "./read-time";

const NO_CASES = "There are no cases. List them under `cases`.";

const word = <Word extends string>(words: readonly [Word, ...Word[]]) =>
  z.preprocess((given) => (typeof given === "string" ? given.trim().toLowerCase() : given), z.enum(words));

const callFields = { tool: nameField, args: jsonField.default({}) };

const callSchema = z
  .strictObject({ ...callFields, state: word(["ok", "failed", "open"]).default("ok"), output: jsonField.optional() })
  .refine(({ state, output }) => state !== "open" || output == null, {
    path: ["output"],
    message: "cannot be given for a call that is still open",
  });

const timeField = z.preprocess(
  (given) => readTime(String(given)),
  z.number({ error: "must be a time such as 2030-01-31T09:00:00Z" }),
);

const caseSchema = z.strictObject({
  name: nameField,
  ...callFields,
  calls: z.array(callSchema).default([]),
  user: z.string({ error: "must be text. Put it in quotes." }).optional(),
  agent: z.strictObject({ name: nameField.default("agent"), tags: tagsField.default([]) }).prefault({}),
  now: timeField.optional(),
  expect: word(OUTCOMES),
  /** All the rules that it breaks, shadow ones included. */
  breaks: z.array(nameField).optional(),
});

const fileSchema = z.strictObject({ cases: z.array(caseSchema).min(1, "must list at least one case") });

export type PolicyCase = z.output<typeof caseSchema> & { line: number | undefined };

/** JSON or YAML. It throws a `Problem` that names the line and the field at fault. */
export async function readPolicyCases(path: string): Promise<PolicyCase[]> {
  const refusal = (fault: PolicyFault) => setupProblem("invalid_cases", `${nameOfFile(path)}: ${describeFault(fault)}`);
  const parsed = parsePolicyText(await readText(path, MAX_POLICY_BYTES), NO_CASES);
  if (parsed.faults) throw refusal(parsed.faults[0]);
  const { data, flaws } = parseByHand(fileSchema, parsed.value);
  if (data) return data.cases.map((each, index) => ({ ...each, line: parsed.placeOf(["cases", index]).line }));
  const [{ keys, message } = { keys: [], message: "" }] = flaws;
  throw refusal({
    path: z.core.toDotPath(keys),
    message: keys.length > 0 ? message : NO_CASES,
    ...parsed.placeOf(keys),
  });
}
