import type { Db, Prisma } from "@/lib/base/db/types";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import { describeCondition } from "@/lib/rules/policy/tripwire-settings";
import { MAX_LISTED_RUNS, type Trip } from "./trip-answers";

const MAX_LATEST_TRIPS = 5;

async function describeTrip(db: Db, { seq, agent }: { seq: number; agent: string }, maxRuns?: number): Promise<Trip> {
  const { leaf } = await db.entry.findUniqueOrThrow({ where: { seq }, select: { leaf: true } });
  const { at, facts } = expectKind(parseLeaf(leaf), "tripwire.tripped");
  const { name, halt } = facts;
  const hits = facts.hits.slice(0, maxRuns);
  const where = { id: { in: hits.map(({ runId }) => runId) } };
  const names = new Map(
    (await db.run.findMany({ where, select: { id: true, name: true } })).map((run) => [run.id, run.name]),
  );
  const runs = hits.map((hit) => ({ ...hit, run: names.get(hit.runId) ?? "" }));
  const condition = describeCondition(facts);
  return { seq, at, agent, name, condition, rehearsal: !halt, haltId: halt, runs, runCount: facts.hits.length };
}

async function findTrips(db: Db, query: Prisma.TripFindManyArgs, maxRuns?: number): Promise<Trip[]> {
  return Promise.all((await db.trip.findMany(query)).map((row) => describeTrip(db, row, maxRuns)));
}

/** Empty for a halt that a person made. */
export const tripsOfHalt = (db: Db, haltId: string) => findTrips(db, { where: { haltId }, orderBy: { seq: "asc" } });

/** Newest first, rehearsals included. Without an agent, those of the whole fleet. */
export const latestTrips = (db: Db, agents: string[] | undefined) =>
  findTrips(
    db,
    { where: { agent: agents && { in: agents } }, orderBy: { seq: "desc" }, take: MAX_LATEST_TRIPS },
    MAX_LISTED_RUNS,
  );
