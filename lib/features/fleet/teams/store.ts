// What a limited person may read, table by table. A table that is not listed here is refused to them.
// In this SQL the row in question is always `t`.
import type { Filter } from "@/lib/base/db/filter";
import { among, elementsOf, jsonListOf, raw, type Sql, sql, TABLES, textAt, textBefore } from "@/lib/base/db/sql";
import type { Db, Sight } from "@/lib/base/db/types";
import { kindIn } from "@/lib/ledger/entry-store";
import { ANOTHER_TEAM } from "@/lib/rules/scope";
import { HIDDEN_HALT, SHARED_ALERT } from "./sight";

type Tables = Filter["tables"];

const FLEET_ALERTS = ["halt", "halt_released", "drill_due", "drill_page", "drill_overdue", "drill_failed"];
const METRICS_BY_PEER = ["influence", "read-from", "preemption", "preemption-chance", "preemption-variance"];
const PLAIN_SETTINGS = ["origin", "retention-days", "rolled-up-to"];

const NULL = raw("NULL");
const column = (name: string) => raw(`t."${name}"`);
const shownIf = (condition: Sql, name: string, otherwise: Sql | string) =>
  sql`CASE WHEN ${condition} THEN ${column(name)} ELSE ${otherwise} END`;

const holdsOneOf = (list: Sql, values: string[]) =>
  sql`EXISTS (SELECT 1 FROM ${elementsOf(list)} WHERE value ${among(values)})`;
const holdsOnly = (list: Sql, values: string[]) =>
  sql`NOT EXISTS (SELECT 1 FROM ${elementsOf(list)} WHERE NOT (value ${among(values)}))`;
const keepingOnly = (name: string, values: string[]) =>
  sql`CASE WHEN ${column(name)} IS NOT NULL THEN
    (SELECT ${jsonListOf(sql`value`)} FROM ${elementsOf(column(name))} WHERE value ${among(values)}) END`;

/** The rows of a team with these tags. */
function teamTables(tags: string[], { own, knownTags }: Sight) {
  const OWN = among(own);
  const ofOwnAgent = { rows: sql`t."agent" ${OWN}` };
  const ofOwnInstance = { rows: sql`${textBefore(column("instanceId"), "\n")} ${OWN}` };
  const under = (table: string, id: string) =>
    sql`EXISTS (SELECT 1 FROM "${raw(table)}" p WHERE p."id" = ${column(id)} AND p."agent" ${OWN})`;
  const ofOwnReview = { rows: under("Review", "reviewId") };

  const isOther = (name: Sql) =>
    sql`EXISTS (SELECT 1 FROM "Agent" o WHERE o."name" = ${name} AND NOT (o."name" ${OWN}))`;
  const withPeer = {
    ...ofOwnAgent,
    columns: { peer: shownIf(sql`NOT ${isOther(column("peer"))}`, "peer", ANOTHER_TEAM) },
  };

  /** Of a scope, at a path in some JSON. */
  const isOwnScope = (json: Sql, ...path: string[]) =>
    sql`(${textAt(json, ...path, "agent")} ${OWN} OR ${textAt(json, ...path, "tag")} ${among(tags)})`;
  const bearsOnTeam = (json: Sql, ...path: string[]) =>
    sql`(${textAt(json, ...path, "kind")} = 'fleet' OR ${textAt(json, ...path, "agent")} ${OWN}
      OR ${textAt(json, ...path, "tag")} ${among(knownTags)})`;
  const namesTeam = (halt: Sql) =>
    sql`(${bearsOnTeam(sql`${halt}."scope"`)} OR ${holdsOneOf(sql`${halt}."taggedAgents"`, own)})`;
  const isDirect = namesTeam(sql`t`);
  const agentOfLine = textBefore(sql`l."instanceId"`, "\n");
  const ownChild = sql`SELECT 1 FROM "Ancestry" a JOIN "Run" c ON c."id" = a."runId" WHERE c."agent" ${OWN}`;
  /** Another team's halt, which has stopped one of the team's instances or holds one of its runs. */
  const crossesHandoff = sql`(EXISTS (SELECT 1 FROM "ReceiptLine" l WHERE l."haltId" = t."id" AND ${agentOfLine} ${OWN})
    OR (t."releasedAt" IS NULL AND (EXISTS (${ownChild} AND a."ancestorId" = t."runId")
      OR (t."runId" IS NULL AND EXISTS (${ownChild} AND a."otherAgent" = ${textAt(column("scope"), "agent")}))
      OR EXISTS (${ownChild} AND a."otherAgent" IN (SELECT value FROM ${elementsOf(column("taggedAgents"))})))))`;

  const planned = (plan: Sql) => bearsOnTeam(plan, "scope");
  /** The verdict on any other drill counts and names the instances of other teams. */
  const testedTeamAlone = (drill: Sql) => sql`${isOwnScope(sql`${drill}."plan"`, "scope")}
    AND NOT EXISTS (SELECT 1 FROM "ReceiptLine" l WHERE l."haltId" = ${drill}."haltId" AND NOT (${agentOfLine} ${OWN}))
    AND NOT EXISTS (SELECT 1 FROM "Halt" h WHERE h."id" = ${drill}."haltId" AND NOT ${holdsOnly(sql`h."taggedAgents"`, own)})`;

  const fact = (...path: string[]) => textAt(column("leaf"), "facts", ...path);
  const subjectIn = (table: string, condition: Sql) =>
    sql`EXISTS (SELECT 1 FROM "${raw(table)}" s WHERE s."id" = ${fact("id")} AND ${condition})`;
  const isForEveryone = sql`CASE
    WHEN ${kindIn("halt.started", "halt.released")} THEN ${subjectIn("Halt", bearsOnTeam(sql`s."scope"`))}
    WHEN ${kindIn("drill.ended")} THEN ${subjectIn("Drill", testedTeamAlone(sql`s`))}
    WHEN ${kindIn("drill.*")} THEN ${subjectIn("Drill", planned(sql`s."plan"`))}
    WHEN ${kindIn("drill_schedule.*")} THEN ${subjectIn("DrillSchedule", planned(sql`s."plan"`))}
    WHEN ${kindIn("policy.saved")} THEN ${fact("tag")} IS NULL OR ${fact("tag")} ${among(knownTags)}
    WHEN ${kindIn("backtest.*")} THEN ${fact("tag")} ${among(tags)}
    ELSE ${kindIn("retention.set", "store.restored", "store.simulated")} END`;

  /** Whether an alert's summary names nothing of another team's. That of a halt or a release names only the scope. */
  const isAboutTeamAlone = sql`(t."kind" IN ('halt', 'halt_released') OR ${holdsOnly(column("agents"), own)})
    AND (t."kind" <> 'drill_failed' OR EXISTS (SELECT 1 FROM "Drill" d
      WHERE d."id" = replace(t."path", '/drills/', '') AND ${testedTeamAlone(sql`d`)}))
    AND NOT EXISTS (SELECT 1 FROM "Halt" h WHERE h."id" = replace(t."path", '/halts/', '') AND ${namesTeam(sql`h`)} IS NOT TRUE)
    AND NOT (t."kind" = 'preemption_confirmed' AND EXISTS (SELECT 1 FROM "Contest" c
      WHERE c."agent" ${OWN} AND t."path" = '/peers/contests/' || c."id" AND ${isOther(sql`c."peer"`)}))`;
  const isOfKnownTag = sql`(t."tag" IS NULL OR t."tag" ${among(knownTags)})`;

  const servesTeam = sql`(t."tags" = '[]' OR ${holdsOneOf(column("tags"), knownTags)})`;
  const isWithinTeam = (row: Sql) => sql`${row}."tags" <> '[]' AND ${holdsOnly(sql`${row}."tags"`, tags)}`;
  const ofOwnPerson = { rows: sql`t."person" IN (SELECT p."name" FROM "Person" p WHERE ${isWithinTeam(sql`p`)})` };

  return {
    LedgerHead: {},
    StreamHolder: {},
    Setting: { rows: sql`t."name" ${among(PLAIN_SETTINGS)}` },
    // An index alone can answer the first half.
    Entry: { rows: sql`(t."agent" ${OWN} OR t."agent" IS NULL) AND (t."agent" IS NOT NULL OR ${isForEveryone})` },
    Rollup: {
      ...ofOwnAgent,
      columns: {
        key: shownIf(
          sql`NOT (t."metric" ${among(METRICS_BY_PEER)} AND ${isOther(column("key"))})`,
          "key",
          ANOTHER_TEAM,
        ),
      },
    },

    Agent: { rows: sql`t."name" ${OWN}` },
    PolicyVersion: {
      rows: sql`(t."agent" ${OWN} OR (t."agent" = '' AND (t."tag" = '' OR t."tag" ${among(knownTags)})))`,
    },
    Upstream: { rows: servesTeam, columns: { tags: keepingOnly("tags", knownTags) } },
    Person: { rows: sql`(t."tags" IS NULL OR ${holdsOneOf(column("tags"), knownTags)})` },
    Invitation: { rows: isWithinTeam(sql`t`) },
    SecondFactor: ofOwnPerson,
    SlackLink: ofOwnPerson,
    Credential: {
      rows: sql`CASE WHEN t."role" IS NULL THEN t."owner" ${OWN}
        ELSE EXISTS (SELECT 1 FROM "Person" p WHERE p."name" = t."owner" AND ${isWithinTeam(sql`p`)}) END`,
    },

    Run: ofOwnAgent,
    Conversation: { rows: under("Run", "id") },
    Ancestry: { rows: sql`${under("Run", "runId")} AND ${under("Run", "ancestorId")}` },
    Permit: ofOwnAgent,
    Finding: ofOwnAgent,

    Instance: ofOwnAgent,
    Gap: ofOwnAgent,
    Trip: ofOwnAgent,
    Halt: {
      rows: sql`(${isDirect} OR ${crossesHandoff})`,
      columns: {
        scope: shownIf(isDirect, "scope", JSON.stringify(HIDDEN_HALT.scope)),
        actor: shownIf(isDirect, "actor", HIDDEN_HALT.actor),
        reason: shownIf(isDirect, "reason", HIDDEN_HALT.reason),
        releasedBy: shownIf(sql`${isDirect} OR t."releasedBy" IS NULL`, "releasedBy", HIDDEN_HALT.actor),
        releaseReason: shownIf(isDirect, "releaseReason", NULL),
        taggedAgents: keepingOnly("taggedAgents", own),
        releasedAgents: keepingOnly("releasedAgents", own),
      },
    },
    // It holds only positions, and the entries there are filtered.
    EarlyRelease: {},
    ReceiptLine: ofOwnInstance,
    ReceiptPermit: ofOwnInstance,
    LateAct: ofOwnInstance,
    DrillSchedule: { rows: planned(column("plan")) },
    Drill: {
      rows: planned(column("plan")),
      columns: Object.fromEntries(
        ["instances", "stopped", "medianMs", "slowestMs"].map((name) => [
          name,
          shownIf(testedTeamAlone(sql`t`), name, NULL),
        ]),
      ),
    },
    DrillEntry: {
      rows: sql`EXISTS (SELECT 1 FROM "Drill" d WHERE d."id" = t."drillId" AND ${planned(sql`d."plan"`)})`,
    },

    Review: withPeer,
    ReviewSubject: ofOwnReview,
    ReviewEvent: ofOwnReview,
    HeldStep: ofOwnReview,
    ReviewSeat: {
      ...ofOwnReview,
      columns: {
        voter: shownIf(
          sql`NOT (t."voter" LIKE 'agent:%' AND ${isOther(sql`substr(t."voter", 7)`)})`,
          "voter",
          `agent:${ANOTHER_TEAM}`,
        ),
      },
    },
    ReviewMute: { rows: sql`(t."agent" IS NULL OR t."agent" ${OWN})` },

    Provenance: withPeer,
    Contest: withPeer,
    PeerVerification: withPeer,
    PeerAction: ofOwnAgent,
    PreemptionReceipt: { rows: under("Contest", "contestId") },

    Alert: {
      rows: sql`CASE WHEN t."agents" IS NULL THEN t."kind" ${among(FLEET_ALERTS)} AND ${isOfKnownTag}
        ELSE ${holdsOneOf(column("agents"), own)} END`,
      columns: {
        summary: shownIf(isAboutTeamAlone, "summary", SHARED_ALERT),
        agents: keepingOnly("agents", own),
        tag: shownIf(isOfKnownTag, "tag", NULL),
      },
    },
    Destination: {
      rows: sql`${servesTeam} AND t."type" IN ('slack', 'pagerduty', 'webhook')`,
      columns: { tags: keepingOnly("tags", knownTags), host: sql`''` },
    },
  } satisfies Tables;
}

const summaryRow = TABLES.Alert.pick({ id: true, summary: true });

/** By id, what a team's screen says of these alerts. The writer asks here, since its transaction has no filter. */
export async function summariesSeenWith(db: Db, sight: Sight, ids: string[]): Promise<Map<string, string>> {
  const { summary } = teamTables(sight.tags ?? [], sight).Alert.columns;
  const query = sql`SELECT t."id", ${summary} AS "summary" FROM "Alert" t WHERE t."id" ${among(ids)}`;
  return new Map((await query.rows(db, summaryRow)).map((row) => [row.id, row.summary]));
}

/** Entries whose content is what a person wrote about the fleet, and nothing that passed through an agent. */
const PEOPLES_WORDS = kindIn(
  "halt.*",
  "instance.*",
  "drill.*",
  "drill_schedule.*",
  "policy.saved",
  "run.reopened",
  "verification.*",
  "contest.dismissed",
  "alert.resolved",
);

/** Withheld content reads as erased content does. */
function withoutContent({ Entry, Invitation, PeerAction, ...tables }: Tables): Tables {
  const unlessWithheld = (name: string) => shownIf(PEOPLES_WORDS, name, NULL);
  const columns = { content: unlessWithheld("content"), salt: unlessWithheld("salt"), notes: NULL, bodyDigest: NULL };
  return {
    ...tables,
    Entry: { ...Entry, columns },
    Invitation: { ...Invitation, columns: { note: NULL } },
    PeerAction: { ...PeerAction, columns: { anticipates: sql`''` } },
    HeldStep: { rows: sql`1 = 0` },
  };
}

export function tablesSeenWith(sight: Sight): Tables {
  const ofTeam = teamTables(sight.tags ?? [], sight);
  // A role over the whole fleet has the same tables, with all their rows.
  const tables = sight.tags ? ofTeam : Object.fromEntries(Object.keys(ofTeam).map((table) => [table, {}]));
  return sight.readsContent ? tables : withoutContent(tables);
}
