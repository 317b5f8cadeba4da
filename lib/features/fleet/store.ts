import { z } from "zod";
import { among, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";

export const latestPolicyVersions = (db: Db) =>
  sql`SELECT * FROM "PolicyVersion"
    WHERE ("agent", "version") IN (SELECT "agent", MAX("version")
    FROM "PolicyVersion" GROUP BY "agent")`.rows(db, TABLES.PolicyVersion);

const versionOf = (agent: Sql) =>
  sql`(SELECT COALESCE(MAX("version"), 0) FROM "PolicyVersion" WHERE "agent" = ${agent})`;

const agentRow = TABLES.Agent.pick({ name: true, tags: true }).extend({ version: z.number() });

/** With the version of each one's own policy, or 0. */
export const agentsWithVersions = (db: Db) =>
  sql`SELECT "name", "tags", ${versionOf(sql`a."name"`)} AS "version" FROM "Agent" a ORDER BY "name"`.rows(
    db,
    agentRow,
  );

/** Those that are later than `version`. */
export const latestPoliciesOf = (db: Db, agents: string[], version = 0) =>
  sql`SELECT * FROM "PolicyVersion" p WHERE "agent" ${among(agents)} AND "version" > ${version}
    AND "version" = ${versionOf(sql`p."agent"`)}`.rows(db, TABLES.PolicyVersion);

export const unrevokedHashes = (db: Db) => sql`SELECT "hash" FROM "Credential" WHERE "revokedAt" IS NULL`.texts(db);

const credentialRow = TABLES.Credential.pick({
  hash: true,
  owner: true,
  role: true,
  tags: true,
  expiresAt: true,
}).extend({
  readsContent: z.coerce.boolean(),
});

export const credentialsWith = (db: Db, hashes: string[]) =>
  sql`SELECT * FROM "Credential" WHERE "hash" ${among(hashes)}`.rows(db, credentialRow);

export const setLastUse = (db: Db, hashes: string[], at: number) =>
  sql`UPDATE "Credential" SET "lastUsedAt" = ${at} WHERE "hash" ${among(hashes)}`.run(db);
