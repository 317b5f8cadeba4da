// In this SQL an instance is always `i`, and a permit `p`.

import { z } from "zod";
import { among, andEqual, type Sql, sql } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import { liveInstanceSchema } from "./answers";
import { SILENCE_BEFORE_RETIRING_MS, TRACES_INSTANCE } from "./identity";
import { storedLabels } from "./labels";

/** A core that has not vouched for its streams for this long is taken for dead. */
const HOLDER_TIMEOUT_MS = 6 * SECOND_MS;
export const PROBE_ANSWER_MS = 5 * SECOND_MS;

const connected = (now: number) =>
  sql`COALESCE(i."coreId", '') IN (SELECT "coreId" FROM "StreamHolder" WHERE "seenAt" > ${now - HOLDER_TIMEOUT_MS})`;

/** An instance can be stopped now if it holds a signal stream and answers the probes sent down it. */
const ready = (now: number) =>
  sql`(${connected(now)} AND i."answeredAt" IS NOT NULL AND (i."probedAt" IS NULL OR i."probedAt" > ${now - PROBE_ANSWER_MS}))`;

/** Permits with their holders. Those of an instance that retired are left out. */
export const HELD_PERMITS = sql`FROM "Permit" p JOIN "Instance" i
  ON i."id" = p."agent" || '\n' || COALESCE(p."instance", '') AND p."seq" >= i."firstSeq"`;

export const isConnected = (db: Db, id: string, now: number) =>
  sql`SELECT 1 FROM "Instance" i WHERE i."id" = ${id} AND ${connected(now)}`.exists(db);

export const readyAmong = (db: Db, ids: string[], now: number) =>
  sql`SELECT i."id" FROM "Instance" i WHERE i."id" ${among(ids)} AND ${ready(now)}`.texts(db);

const liveRow = liveInstanceSchema.extend({ labels: z.string().nullable().transform(storedLabels) });

interface InstanceFilter {
  agent?: string;
  instance?: string;
  onlyUnready?: boolean;
  limit: number;
}

/** Instances that have not retired, those that cannot be stopped at once first. */
export const listInstances = (db: Db, now: number, { agent, instance, onlyUnready, limit }: InstanceFilter) =>
  sql`SELECT "agent", "name" AS "instance", "labels", "firstSeenAt", "lastSeenAt",
      CASE WHEN ${ready(now)} THEN 'ready' WHEN "name" = ${TRACES_INSTANCE} THEN 'only_recorded'
        WHEN ${connected(now)} THEN 'probe_unanswered' ELSE 'no_stream' END AS "standing"
    FROM "Instance" i WHERE "name" <> '' ${andEqual({ agent, name: instance })} ${onlyUnready ? sql`AND NOT ${ready(now)}` : sql``}
    ORDER BY "standing", "agent", "name" LIMIT ${limit}`.rows(db, liveRow);

const readyRow = z.object({ agent: z.string(), instances: z.number(), ready: z.number() });

/** Instances with a name, by agent. */
export const countReady = (db: Db, now: number, condition: Sql = sql`1 = 1`) =>
  sql`SELECT i."agent", COUNT(*) AS "instances", COUNT(CASE WHEN ${ready(now)} THEN 1 END) AS "ready"
    FROM "Instance" i WHERE i."name" <> '' AND ${condition} GROUP BY i."agent"`.rows(db, readyRow);

const tracedRow = readyRow.pick({ agent: true, instances: true });

/** The agents that send traces, and how many instances each has, with the one that stands for those. */
export const tracedAgents = (db: Db) =>
  sql`SELECT "agent", COUNT(*) AS "instances" FROM "Instance"
    WHERE "agent" IN (SELECT "agent" FROM "Instance" WHERE "name" = ${TRACES_INSTANCE}) GROUP BY "agent"`.rows(
    db,
    tracedRow,
  );

/**
 * An open permit keeps an instance from retiring. An unnamed one cannot be retired by hand, so a lapse frees it.
 * Traces come only after the work, so their silence shows nothing.
 */
export const silentInstances = (db: Db, now: number, limit: number) =>
  sql`SELECT i."id" FROM "Instance" i WHERE i."lastSeenAt" <= ${now - SILENCE_BEFORE_RETIRING_MS} AND NOT ${connected(now)}
    AND i."name" <> ${TRACES_INSTANCE} AND i."id" NOT IN (SELECT i."id" ${HELD_PERMITS}
    WHERE i."name" <> '' OR p."lapsesAt" IS NOT NULL) LIMIT ${limit}`.texts(db);

export const lowerFirstSeq = (db: Db, id: string, seq: number) =>
  sql`UPDATE "Instance" SET "firstSeq" = ${seq} WHERE "id" = ${id} AND "firstSeq" > ${seq}`.run(db);

/** Returns whether it was there. */
export const deleteInstance = (db: Db, id: string) =>
  sql`DELETE FROM "Instance" WHERE "id" = ${id} RETURNING "id"`.exists(db);
