// Who a scope would stop, as SQL, so that the preview and the receipt cannot disagree.

import { queryRows } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { placeholders } from "@/lib/base/lists";
import { idOf, SILENCE_BEFORE_RETIRING_MS } from "@/lib/features/kill-switch/instances/identity";
import { parseLeaf } from "@/lib/ledger/leaf";
import type { Reach } from "./reach";

/** How far back a halted run's steps are read for the instances that work on it. */
const RECENT_STEPS = 200;

export interface Selection {
  /** From `FROM` on. */
  sql: string;
  values: (string | number)[];
}

const runIdsOf = ({ runId, childRuns }: Reach): number[] => [
  ...(runId ? [runId] : []),
  ...childRuns.map(({ id }) => id),
];

const among = (column: string, values: unknown[]): string =>
  values.length === 0 ? "1 = 0" : `${column} IN (${placeholders(values)})`;

/** A permit is `p` and its holder `i`. The permits of an instance that retired are left out. */
export const HELD_PERMITS = `FROM "Permit" p JOIN "Instance" i
  ON i."id" = p."agent" || '\n' || COALESCE(p."instance", '') AND p."seq" >= i."firstSeq"`;

export function affectedPermits(reach: Reach): Selection {
  const runIds = runIdsOf(reach);
  return {
    sql: `${HELD_PERMITS} WHERE (${among('p."agent"', reach.agents)} OR ${among('p."runId"', runIds)})`,
    values: [...reach.agents, ...runIds],
  };
}

async function instancesOnRuns(db: Db, reach: Reach, now: number): Promise<string[]> {
  const runIds = runIdsOf(reach);
  if (runIds.length === 0) return [];
  const since = now - SILENCE_BEFORE_RETIRING_MS;
  const latest = await queryRows<{ leaf: string }>(
    db,
    `SELECT e."leaf" FROM "Run" r JOIN "Entry" e ON e."seq" = r."lastSeq"
     WHERE ${among('r."id"', runIds)} AND (r."lastAt" > ? OR r."id" = ?)`,
    ...runIds,
    since,
    reach.runId ?? 0,
  );
  const recent = await db.entry.findMany({
    where: { runId: reach.runId ?? 0 },
    select: { leaf: true },
    orderBy: { seq: "desc" },
    take: RECENT_STEPS,
  });
  const steps = [
    ...latest.map(({ leaf }) => parseLeaf(leaf)),
    ...recent.map(({ leaf }) => parseLeaf(leaf)).filter(({ at }) => at > since),
  ];
  const permits = await db.permit.findMany({
    where: { runId: { in: runIds } },
    select: { agent: true, instance: true },
  });
  const holders = [...steps.filter(({ kind }) => kind === "step"), ...permits];
  return [...new Set(holders.map(({ agent = "", instance }) => idOf(agent, instance)))];
}

/** An instance is `i`. */
export async function affectedInstances(db: Db, reach: Reach, now: number): Promise<Selection> {
  const ids = await instancesOnRuns(db, reach, now);
  return {
    sql: `FROM "Instance" i WHERE (${among('i."agent"', reach.agents)} OR ${among('i."id"', ids)})`,
    values: [...reach.agents, ...ids],
  };
}
