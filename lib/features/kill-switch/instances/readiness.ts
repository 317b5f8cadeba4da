import { queryRows } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import type { InstanceName } from "./identity";

/** A core that has not vouched for its streams for this long is taken for dead. */
const HOLDER_TIMEOUT_MS = 6 * SECOND_MS;
export const PROBE_ANSWER_MS = 5 * SECOND_MS;
const MAX_NAMED_UNREADY = 100;

// Conditions on an instance `i`, each with the values of its parameters.
export const CONNECTED = `COALESCE(i."coreId", '') IN (SELECT "coreId" FROM "StreamHolder" WHERE "seenAt" > ?)`;
export const connectedValues = (now: number): number[] => [now - HOLDER_TIMEOUT_MS];
export const READY = `(${CONNECTED} AND i."answeredAt" IS NOT NULL AND (i."probedAt" IS NULL OR i."probedAt" > ?))`;
export const readyValues = (now: number): number[] => [...connectedValues(now), now - PROBE_ANSWER_MS];

export type Standing = "ready" | "no_stream" | "probe_unanswered";

export interface LiveInstance extends InstanceName {
  standing: Standing;
  firstSeenAt: number;
  lastSeenAt: number;
}

export interface InstanceFilter {
  agent?: string;
  instance?: string;
  onlyUnready?: boolean;
  limit: number;
}

/** Instances that have not retired, those that cannot be stopped at once first. */
export function listInstances(db: Db, now: number, { agent, instance, onlyUnready, limit }: InstanceFilter) {
  const given = Object.entries({ agent, instance }).filter((pair): pair is [string, string] => pair[1] !== undefined);
  const sql = `SELECT * FROM (
      SELECT i."agent", i."name" AS "instance", i."firstSeenAt", i."lastSeenAt",
        CASE WHEN ${READY} THEN 'ready' WHEN ${CONNECTED} THEN 'probe_unanswered' ELSE 'no_stream' END AS "standing"
      FROM "Instance" i) AS "live"
    WHERE "instance" <> '' ${onlyUnready ? `AND "standing" <> 'ready'` : ""} ${given.map(([column]) => `AND "${column}" = ?`).join(" ")}
    ORDER BY "standing", "agent", "instance" LIMIT ?`;
  const values = [...readyValues(now), ...connectedValues(now), ...given.map(([, value]) => value), limit];
  return queryRows<LiveInstance>(db, sql, ...values);
}

export type Readiness = Awaited<ReturnType<typeof readinessOf>>;

/** An instance can be stopped now if it holds a signal stream and answers the probes sent down it. */
export async function readinessOf(db: Db, now: number) {
  const [{ total, ready } = { total: 0, ready: 0 }] = await queryRows<{ total: number; ready: number }>(
    db,
    `SELECT COUNT(*) AS "total", COUNT(CASE WHEN ${READY} THEN 1 END) AS "ready" FROM "Instance" i WHERE i."name" <> ''`,
    ...readyValues(now),
  );
  const unnamed = await db.instance.findMany({
    where: { name: "" },
    orderBy: { agent: "asc" },
    take: MAX_NAMED_UNREADY,
  });
  return {
    total,
    ready,
    unready: ready === total ? [] : await listInstances(db, now, { onlyUnready: true, limit: MAX_NAMED_UNREADY }),
    /** Their steps name no instance, so they stop only when they next ask. */
    unnamedAgents: unnamed.map(({ agent }) => agent),
  };
}
