import { readFile, writeFile } from "node:fs/promises";
import { nameOfFile, readText, STDIN } from "@/lib/base/files/read";
import { setupProblem } from "@/lib/base/problem";
import { type PolicyValidation, validatePolicyText } from "@/lib/rules/judging/validate-policy";
import type { PolicyDocument } from "@/lib/rules/policy/schema";
import { describeFault, MAX_POLICY_BYTES } from "@/lib/rules/policy/text";

/** JSON or YAML, whatever the file is called. It throws only if the file cannot be read. */
export const inspectPolicyFile = async (path: string): Promise<PolicyValidation> =>
  validatePolicyText(await readText(path, MAX_POLICY_BYTES));

export async function readPolicyEdit(path: string): Promise<{ document: PolicyDocument; baseVersion?: number }> {
  const validation = await inspectPolicyFile(path);
  if (!validation.faults) return validation;
  const [first, ...others] = validation.faults;
  const more = others.length > 0 ? ` (${others.length} more: see \`checksix policy check\`)` : "";
  throw setupProblem("invalid_policy", `${nameOfFile(path)}: ${describeFault(first)}${more}`);
}

/** Throws a `Problem` that names the file, the line and the field at fault. */
export const readPolicyFile = async (path: string): Promise<PolicyDocument> => (await readPolicyEdit(path)).document;

/** Changes the number and no other byte, so comments and layout stay. False if that cannot be done safely. */
export async function advanceBaseVersion(path: string, from: number, to: number): Promise<boolean> {
  if (path === STDIN) return false;
  const field = new RegExp(`(baseVersion["']?[ \\t]*:\\s*)${from}\\b`, "g");
  try {
    const text = await readFile(path, "utf8");
    if (text.match(field)?.length !== 1) return false;
    const advanced = text.replace(field, (_all, name) => name + to);
    await writeFile(path, advanced);
    return true;
  } catch {
    return false;
  }
}
