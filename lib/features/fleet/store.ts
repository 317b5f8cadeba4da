import { z } from "zod";
import { among, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import type { PolicyOwner } from "@/lib/rules/layers/owner";

const versionOf = (agent: Sql, tag: Sql) =>
  sql`(SELECT COALESCE(MAX("version"), 0) FROM "PolicyVersion" WHERE "agent" = ${agent} AND "tag" = ${tag})`;

const agentRow = TABLES.Agent.pick({ name: true, tags: true, retiredAt: true }).extend({ version: z.number() });

/** With the version of each one's own policy, or 0. */
export const agentsWithVersions = (db: Db) =>
  sql`SELECT "name", "tags", "retiredAt", ${versionOf(sql`a."name"`, sql`''`)} AS "version"
    FROM "Agent" a ORDER BY "name"`.rows(db, agentRow);

const versionRow = TABLES.PolicyVersion.pick({ agent: true, tag: true, version: true });

/** The latest version of the fleet's policy, and of each tag's. */
export const widerVersions = (db: Db) =>
  sql`SELECT "agent", "tag", MAX("version") AS "version" FROM "PolicyVersion" WHERE "agent" = ''
    GROUP BY "agent", "tag" ORDER BY "tag"`.rows(db, versionRow);

/** Those whose latest version sets something. */
export const policiesInUse = (db: Db) =>
  sql`SELECT "agent", "tag", "version" FROM "PolicyVersion" p WHERE "version" = ${versionOf(sql`p."agent"`, sql`p."tag"`)}
    AND octet_length("document") > ${"{}".length} ORDER BY "agent", "tag"`.rows(db, versionRow);

function isLatestOf(owners: PolicyOwner[]): Sql {
  const agents = owners.flatMap(({ agent }) => agent || []);
  const tags = owners.flatMap(({ agent, tag }) => (agent ? [] : tag));
  return sql`("agent" ${among(agents)} OR ("agent" = '' AND "tag" ${among(tags)}))
    AND "version" = ${versionOf(sql`p."agent"`, sql`p."tag"`)}`;
}

export const latestPoliciesOf = (db: Db, owners: PolicyOwner[]) =>
  sql`SELECT * FROM "PolicyVersion" p WHERE ${isLatestOf(owners)}`.rows(db, TABLES.PolicyVersion);

const sizedVersionRow = versionRow.extend({ bytes: z.number() });

export const latestVersionsOf = (db: Db, owners: PolicyOwner[]) =>
  sql`SELECT "agent", "tag", "version", octet_length("document") AS "bytes" FROM "PolicyVersion" p
    WHERE ${isLatestOf(owners)} ORDER BY "agent", "tag"`.rows(db, sizedVersionRow);

export const unrevokedHashes = (db: Db) => sql`SELECT "hash" FROM "Credential" WHERE "revokedAt" IS NULL`.texts(db);

const credentialRow = TABLES.Credential.pick({
  hash: true,
  owner: true,
  role: true,
  purpose: true,
  tags: true,
  expiresAt: true,
}).extend({
  readsContent: z.coerce.boolean(),
});

export const credentialsWith = (db: Db, hashes: string[]) =>
  sql`SELECT * FROM "Credential" WHERE "hash" ${among(hashes)}`.rows(db, credentialRow);

export const setLastUse = (db: Db, hashes: string[], at: number) =>
  sql`UPDATE "Credential" SET "lastUsedAt" = ${at} WHERE "hash" ${among(hashes)}`.run(db);
