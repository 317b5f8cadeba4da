import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { cycleLimit } from "../checks/cycle-limit";
import { CHECKS } from "../checks/registry";
import { ACTIONS } from "../vocabulary";
import { type PolicyDocument, policySchema } from "./schema";

export interface PolicyFault {
  path: string;
  message: string;
}

export type PolicyValidation =
  { document: PolicyDocument; faults?: never } | { faults: [PolicyFault, ...PolicyFault[]] };

const MAX_COMPARED_LENGTH = 64;

const unknownName = (what: string, name: string, known: string[]): string =>
  `is not a known ${what}. Did you mean "${closest(name.slice(0, MAX_COMPARED_LENGTH), known)}"?`;

const suggestField: z.core.$ZodErrorMap = (issue) =>
  issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject
    ? unknownName("field", issue.keys[0] ?? "", Object.keys(issue.inst.shape))
    : undefined;

function faultOf(issue: z.core.$ZodIssue, parents: PropertyKey[] = []): PolicyFault {
  const path = [...parents, ...issue.path];
  if (issue.code === "invalid_union") {
    // The branch that got furthest is the one that the author meant.
    const nearest = issue.errors.flat().find((inner) => inner.path.length > 0 || inner.code === "unrecognized_keys");
    if (nearest) return faultOf(nearest, path);
  }
  const field = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  return { path: z.core.toDotPath([...path, ...field]), message: issue.message };
}

function checkFaults({ checks = {}, mode }: PolicyDocument): PolicyFault[] {
  return Object.entries(checks).flatMap(([name, action]) => {
    const path = z.core.toDotPath(["checks", name]);
    const check = CHECKS.find((candidate) => candidate.name === name);
    if (!check)
      return [
        {
          path,
          message: unknownName(
            "check",
            name,
            CHECKS.map((known) => known.name),
          ),
        },
      ];
    const weakened = check.weakest && ACTIONS.indexOf(action) < ACTIONS.indexOf(check.weakest);
    // Such a setting is accepted for `watch`, where nothing is enforced, and ignored if the mode changes.
    if (!weakened || (mode === "watch" && check !== cycleLimit)) return [];
    return [{ path, message: `cannot be turned off or made weaker than "${check.weakest}"` }];
  });
}

export function validatePolicy(input: unknown): PolicyValidation {
  const parsed = policySchema.safeParse(input, { error: suggestField });
  const [first, ...rest] = parsed.success
    ? checkFaults(parsed.data)
    : parsed.error.issues.map((issue) => faultOf(issue));
  return first ? { faults: [first, ...rest] } : { document: parsed.data ?? {} };
}
