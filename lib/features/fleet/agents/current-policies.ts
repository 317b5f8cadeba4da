import type { Db } from "@/lib/base/db/types";
import { readJson } from "@/lib/base/json";
import { latestPolicyVersions } from "@/lib/features/fleet/store";
import type { PolicyDocument } from "@/lib/rules/policy/schema";

/** Stands in for an agent's name, which is never empty. */
export const FLEET = "";

/** A schema may list ids above 2^53. */
export const storedPolicy = (document: string) => readJson(document) as PolicyDocument;

export async function currentPolicies(db: Db): Promise<Map<string, { version: number; document: PolicyDocument }>> {
  const rows = await latestPolicyVersions(db);
  return new Map(rows.map(({ agent, version, document }) => [agent, { version, document: storedPolicy(document) }]));
}
