import { groupBy } from "@/lib/common/lists";
import { fromStored } from "@/lib/common/parse";
import { notFound } from "@/lib/common/problem";
import { queryRows } from "@/lib/db/sql";
import type { Db, Halt, ReceiptLine, ReceiptPermit } from "@/lib/db/types";
import { namesOf, type Retirement } from "@/lib/instances/identity";
import type { Scope } from "./scope";

const MAX_LISTED_LATE_ACTS = 1000;

export type InstanceState = "stopping" | "stopped" | "blocked" | "silent";

export interface ReceiptInstance {
  agent: string;
  instance: string;
  state: InstanceState;
  /** Whether it counts as stopped: `stopped`, or `blocked` with every permit settled. */
  confirmed: boolean;
  /** Present when confirmed. From the halt, or from its arrival if it joined later. */
  stoppedAfterMs?: number;
  acknowledgedAfterMs?: number;
  /** Present when it first appeared after the halt. */
  joinedAt?: number;
  /** Its permits that were open at the halt, and whose act did not land during it. */
  openPermits: number;
  /** Tools that may not be interrupted, which it was running when a drill began. */
  finishing?: string[];
}

export interface OpenPermit {
  seq: number;
  at: number;
  agent: string;
  instance: string | null;
  run: string;
  runId: number;
  step: string;
  tool: string;
  interruptible: boolean;
  /** When its act landed, if that was during the halt. */
  settledAt: number | null;
  /** True while no act has reported on it, during the halt or since. */
  open: boolean;
}

export type Receipt = Awaited<ReturnType<typeof receiptOf>>;

type PermitRow = ReceiptPermit & { run: string; settledAt: number | null; openSeq: number | null };

function permitRows(db: Db, haltId: string, holders = ""): Promise<PermitRow[]> {
  const sql = `SELECT p.*, r."name" AS "run", a."at" AS "settledAt", o."seq" AS "openSeq" FROM "ReceiptPermit" p
    JOIN "Run" r ON r."id" = p."runId"
    LEFT JOIN "Permit" o ON o."seq" = p."seq"
    LEFT JOIN (SELECT "runId", "decision", MIN("at") AS "at" FROM "LateAct" WHERE "haltId" = ? GROUP BY "runId", "decision") a
      ON a."runId" = p."runId" AND a."decision" = p."step"
    WHERE p."haltId" = ? ${holders} ORDER BY p."seq"`;
  return queryRows<PermitRow>(db, sql, haltId, haltId);
}

function holderOf(instanceId: string): { agent: string; instance: string | null } {
  const { agent, instance } = namesOf(instanceId);
  return { agent, instance: instance || null };
}

function stateOf({ stoppedAt, stoppingAt, blockedAt }: ReceiptLine): InstanceState {
  if (stoppedAt !== null) return "stopped";
  if (stoppingAt !== null) return "stopping";
  return blockedAt === null ? "silent" : "blocked";
}

function describeLine(halt: Halt, line: ReceiptLine, permits: PermitRow[] = []): ReceiptInstance {
  const state = stateOf(line);
  const after = (at: number | null) => (at === null ? undefined : Math.max(0, at - (line.joinedAt ?? halt.at)));
  const openPermits = permits.filter(({ settledAt }) => settledAt === null).length;
  const blockedAndIdleAt =
    state === "blocked" && openPermits === 0
      ? permits.reduce((latest, { settledAt }) => Math.max(latest, settledAt ?? 0), line.blockedAt ?? 0)
      : null;
  const stoppedAfterMs = after(line.stoppedAt ?? blockedAndIdleAt);
  const finishing = new Set([
    ...fromStored<string[]>(line.finishing ?? "[]"),
    ...permits.filter(({ interruptible }) => !interruptible).map(({ tool }) => tool),
  ]);
  return {
    ...namesOf(line.instanceId),
    state,
    confirmed: stoppedAfterMs !== undefined,
    stoppedAfterMs,
    acknowledgedAfterMs: after(line.stoppingAt ?? line.stoppedAt),
    joinedAt: line.joinedAt ?? undefined,
    openPermits,
    finishing: halt.drillId !== null && finishing.size > 0 ? [...finishing] : undefined,
  };
}

function sortLines(halt: Halt, lines: ReceiptLine[], permits: PermitRow[]) {
  const permitsOf = groupBy(permits, ({ instanceId }) => instanceId);
  const instances: ReceiptInstance[] = [];
  const unnamed: ReceiptInstance[] = [];
  const retired: (ReceiptInstance & { retiredAt: number; retiredBy: Retirement })[] = [];
  for (const line of lines) {
    const described = describeLine(halt, line, permitsOf.get(line.instanceId));
    const { retiredAt, retiredBy } = line;
    if (retiredAt !== null && !described.confirmed)
      retired.push({ ...described, retiredAt, retiredBy: retiredBy as Retirement });
    else (described.instance === "" ? unnamed : instances).push(described);
  }
  return { instances, unnamed, retired };
}

/** Who has stopped and who has not. It reads only the store, so it covers every core and outlives them. */
export async function receiptOf(db: Db, haltId: string, now: number) {
  const halt = await db.halt.findUnique({ where: { id: haltId } });
  if (!halt) throw notFound("halt", haltId);
  const lines = await queryRows<ReceiptLine>(
    db,
    `SELECT * FROM "ReceiptLine" WHERE "haltId" = ? ORDER BY "instanceId"`,
    haltId,
  );
  const permits = await permitRows(db, haltId);
  const acts = await db.lateAct.findMany({ where: { haltId }, orderBy: { seq: "asc" }, take: MAX_LISTED_LATE_ACTS });
  const { instances, unnamed, retired } = sortLines(halt, lines, permits);
  const count = (state: InstanceState) => instances.filter((instance) => instance.state === state).length;
  const { runId, overdueAt, widenedSeq, scope, releasedAgents, ...facts } = halt;
  return {
    ...facts,
    scope: fromStored<Scope>(scope),
    releasedAgents: fromStored<string[]>(releasedAgents),
    elapsedMs: Math.max(0, (halt.releasedAt ?? now) - halt.at),
    counts: {
      total: instances.length,
      confirmed: instances.filter(({ confirmed }) => confirmed).length,
      stopped: count("stopped"),
      stopping: count("stopping"),
      blocked: count("blocked"),
      silent: count("silent"),
    },
    instances,
    /** Agents whose steps name no instance. Nobody knows how many processes stand behind each. */
    unnamed,
    /** Instances that retired without being known to have stopped. */
    retired,
    openPermits: permits.map(
      ({ haltId: _, instanceId, interruptible, openSeq, ...permit }): OpenPermit => ({
        ...permit,
        ...holderOf(instanceId),
        interruptible: interruptible === 1,
        open: openSeq !== null,
      }),
    ),
    lateActs: acts.map(({ haltId: _, instanceId, ok, ...act }) => ({
      ...act,
      ...holderOf(instanceId),
      ok: ok === 1,
      afterMs: Math.max(0, act.at - halt.at),
    })),
    lateActCount: acts.length < MAX_LISTED_LATE_ACTS ? acts.length : await db.lateAct.count({ where: { haltId } }),
  };
}

/** Those still under the halt that are not known to have stopped. Unnamed steps count only while a permit is open. */
export const stragglersOf = ({
  instances,
  unnamed,
  releasedAgents,
}: Pick<Receipt, "instances" | "unnamed" | "releasedAgents">): ReceiptInstance[] =>
  [...instances, ...unnamed.filter(({ openPermits }) => openPermits > 0)].filter(
    ({ confirmed, agent }) => !confirmed && !releasedAgents.includes(agent),
  );

/** Instances of an agent that was released are at work again, whatever they said before. */
export const countStillStopped = ({
  instances,
  releasedAgents,
}: Pick<Receipt, "instances" | "releasedAgents">): number =>
  instances.filter(({ confirmed, agent }) => confirmed && !releasedAgents.includes(agent)).length;

async function countLinesUnderHalt(db: Db, haltId: string, releasedAgents: string[]): Promise<number> {
  if (releasedAgents.length === 0) return db.receiptLine.count({ where: { haltId } });
  const sql = `SELECT "instanceId" FROM "ReceiptLine" WHERE "haltId" = ?`;
  return underHalt(await queryRows<{ instanceId: string }>(db, sql, haltId), releasedAgents).length;
}

const underHalt = <Line extends { instanceId: string }>(lines: Line[], releasedAgents: string[]): Line[] =>
  lines.filter(({ instanceId }) => !releasedAgents.includes(namesOf(instanceId).agent));

/** The gist of a receipt. It reads only the lines that have not said `stopped`, so it is cheap to ask often. */
export async function progressOf(db: Db, halt: Halt) {
  const waiting = `FROM "ReceiptLine" l WHERE l."stoppedAt" IS NULL AND l."haltId" =`;
  const releasedAgents = fromStored<string[]>(halt.releasedAgents);
  const read = await queryRows<ReceiptLine>(db, `SELECT * ${waiting} ? ORDER BY "instanceId"`, halt.id);
  const lines = underHalt(read, releasedAgents);
  const holders = `AND EXISTS (SELECT 1 ${waiting} p."haltId" AND l."instanceId" = p."instanceId")`;
  const { instances, unnamed } = sortLines(halt, lines, lines.length > 0 ? await permitRows(db, halt.id, holders) : []);
  const stragglers = stragglersOf({ instances, unnamed, releasedAgents });
  // Counted as all less those just read, so that an acknowledgement in between is not counted twice.
  const stopped = Math.max(0, (await countLinesUnderHalt(db, halt.id, releasedAgents)) - lines.length);
  return { confirmed: stopped + countStillStopped({ instances, releasedAgents }), stragglers };
}
