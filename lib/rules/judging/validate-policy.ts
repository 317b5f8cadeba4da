import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { expressionFault } from "../cel/language";
import { cycleLimit } from "../checks/cycle-limit";
import { type PolicyDocument, policySchema } from "../policy/schema";
import { type Faults, type PlaceOf, parsePolicyText } from "../policy/text";
import { ACTIONS } from "../vocabulary";
import { CHECKS } from "./registry";

/** `baseVersion` names the version that an edit began from. It travels with a policy and is no part of it. */
const editSchema = z.strictObject({ ...policySchema.shape, baseVersion: z.int().min(0).optional() });

export type PolicyValidation = { document: PolicyDocument; baseVersion?: number; faults?: never } | { faults: Faults };

interface Flaw {
  keys: PropertyKey[];
  message: string;
  /** Into the field's text. */
  offset?: number;
}

const MAX_COMPARED_LENGTH = 64;
const MAX_FAULTS = 50;

function unknownName(what: string, name: string, known: string[]): string {
  const folded = known.map((candidate) => candidate.toLowerCase());
  const nearest = known[folded.indexOf(closest(name.slice(0, MAX_COMPARED_LENGTH).toLowerCase(), folded))];
  return `is not a known ${what}. Did you mean "${nearest}"?`;
}

const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject)
    return unknownName("field", issue.keys[0] ?? "", Object.keys(issue.inst.shape));
  if (issue.code === "invalid_value")
    return `must be one of ${issue.values.map((value) => JSON.stringify(value)).join(", ")}`;
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is required";
  const wantsFields = issue.expected === "object" || issue.expected === "record";
  if (issue.input === null) return `has no value. ${wantsFields ? "Write {}" : "Give it one"}, or leave it out.`;
  return wantsFields ? "must be an object of named fields" : undefined;
};

/** A misspelt field also leaves the right one missing. The misspelling is the cause, so it is told first. */
const unknownFieldsFirst = (issues: z.core.$ZodIssue[]): z.core.$ZodIssue[] =>
  issues.toSorted((a, b) => Number(b.code === "unrecognized_keys") - Number(a.code === "unrecognized_keys"));

function flawOf(issue: z.core.$ZodIssue, parents: PropertyKey[] = []): Flaw {
  const keys = [...parents, ...issue.path];
  if (issue.code === "invalid_key") return { keys, message: `the name ${issue.issues[0]?.message}` };
  if (issue.code === "invalid_union") {
    // The branch that got furthest is the one that the author meant.
    const branches = unknownFieldsFirst(issue.errors.flat());
    const nearest = branches.find((inner) => inner.path.length > 0 || inner.code === "unrecognized_keys");
    if (nearest) return flawOf(nearest, keys);
    if (branches.length > 0) return { keys, message: branches.map(({ message }) => message).join(", or ") };
  }
  const field = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  return { keys: [...keys, ...field], message: issue.message };
}

/** For a file that people write by hand, so its flaws are worded for them. */
export function parseByHand<Schema extends z.ZodType>(schema: Schema, input: unknown) {
  const { data, error } = schema.safeParse(input, { error: explain });
  return { data, flaws: unknownFieldsFirst(error?.issues ?? []).map((issue) => flawOf(issue)) };
}

export const unknownCheck = (name: string): string =>
  unknownName(
    "check",
    name,
    CHECKS.map((check) => check.name),
  );

/** An exception or a tripwire for a misspelt check would be saved, and then silently do nothing. */
function misspeltChecks(document: PolicyDocument): Flaw[] {
  return (["exceptions", "tripwires"] as const).flatMap((field) =>
    (document[field] ?? []).flatMap(({ check }, index) =>
      check === undefined || CHECKS.some(({ name }) => name === check)
        ? []
        : [{ keys: [field, index, "check"], message: unknownCheck(check) }],
    ),
  );
}

function checkFlaws({ checks = {}, mode }: PolicyDocument): Flaw[] {
  return Object.entries(checks).flatMap(([name, action]) => {
    const keys = ["checks", name];
    if (/^kill.?switch$/i.test(name))
      return [{ keys, message: "the kill switch is no check, and cannot be turned off" }];
    const check = CHECKS.find((candidate) => candidate.name === name);
    if (!check) return [{ keys, message: unknownCheck(name) }];
    const weakened = check.weakest && ACTIONS.indexOf(action) < ACTIONS.indexOf(check.weakest);
    // Such a setting is accepted for `watch`, where nothing is enforced, and ignored if the mode changes.
    if (!weakened || (mode === "watch" && check !== cycleLimit)) return [];
    return [{ keys, message: `cannot be turned off or made weaker than "${check.weakest}"` }];
  });
}

/** A policy that came as data has no lines, so there a place is counted within the expression. */
function ruleFlaws({ rules = [] }: PolicyDocument, hasLines: boolean): Flaw[] {
  return rules.flatMap(({ require: source }, index) => {
    const fault = source !== undefined && expressionFault(source);
    if (!fault) return [];
    const lines = source.slice(0, fault.offset).split("\n");
    const place = ` (line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1} of the expression)`;
    return [
      { keys: ["rules", index, "require"], message: fault.message + (hasLines ? "" : place), offset: fault.offset },
    ];
  });
}

export function validatePolicy(input: unknown, placeOf?: PlaceOf): PolicyValidation {
  const parsed = parseByHand(editSchema, input);
  const { baseVersion, ...document } = parsed.data ?? {};
  const flaws = parsed.data
    ? [...checkFlaws(document), ...misspeltChecks(document), ...ruleFlaws(document, placeOf !== undefined)]
    : parsed.flaws;
  const [first, ...rest] = flaws.slice(0, MAX_FAULTS).map(({ keys, message, offset }) => ({
    path: z.core.toDotPath(keys),
    message: keys.length === 0 ? `A policy ${message}.` : message,
    ...placeOf?.(keys, offset),
    offset,
  }));
  return first ? { faults: [first, ...rest] } : { document, baseVersion };
}

/** For JSON or YAML. Faults carry their line. */
export function validatePolicyText(text: string): PolicyValidation {
  const parsed = parsePolicyText(text);
  return parsed.faults ? parsed : validatePolicy(parsed.value, parsed.placeOf);
}
