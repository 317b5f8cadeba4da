import { queryRows } from "@/lib/base/db/sql";
import type { Db, PolicyVersion } from "@/lib/base/db/types";
import { readJson } from "@/lib/base/json";
import type { PolicyDocument } from "@/lib/rules/policy/schema";

/** Stands in for an agent's name, which is never empty. */
export const FLEET = "";

/** A schema may list ids above 2^53. */
export const storedPolicy = (document: string) => readJson(document) as PolicyDocument;

export async function currentPolicies(db: Db): Promise<Map<string, { version: number; document: PolicyDocument }>> {
  const rows = await queryRows<Pick<PolicyVersion, "agent" | "version" | "document">>(
    db,
    `SELECT "agent", "version", "document" FROM "PolicyVersion"
     WHERE ("agent", "version") IN (SELECT "agent", MAX("version") FROM "PolicyVersion" GROUP BY "agent")`,
  );
  return new Map(rows.map(({ agent, version, document }) => [agent, { version, document: storedPolicy(document) }]));
}
