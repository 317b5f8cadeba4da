// From an observation to everything that it may have reached.

import type { Db } from "@/lib/base/db/types";
import { notFound } from "@/lib/base/problem";
import { whereKind } from "@/lib/ledger/kinds";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import { decodeEntry } from "@/lib/ledger/read";
import type { ProvenanceReceipt, ReachedRun } from "./answers";

const MAX_RUNS_TRACED = 200;
const MAX_ACTS_PER_RUN = 50;

type StoredSource = { step?: { source?: { channel?: string } } };

/** Nothing, for a step that brought nothing in. */
export async function provenanceReceipt(db: Db, seq: number): Promise<ProvenanceReceipt | undefined> {
  const row = await db.entry.findUnique({ where: { seq }, select: { leaf: true, content: true } });
  if (!row) return undefined;
  const { leaf, content } = decodeEntry<StoredSource>(row);
  if (leaf.kind !== "step") return undefined;
  const { agent, run, runId, stage, influence = null, contentDigest: digest, facts } = leaf;
  const indexed = await db.provenance.findFirst({ where: { seq: { in: [seq, facts?.resumes ?? seq] } } });
  const step = { seq, agent, run, runId, influence, verdict: facts?.verdict ?? null };
  if (indexed) {
    const { receiptSeq } = indexed;
    const receipt = await db.entry.findUniqueOrThrow({ where: { seq: receiptSeq }, select: { leaf: true } });
    return { ...step, ...expectKind(parseLeaf(receipt.leaf), "provenance.recorded").facts, receiptSeq };
  }
  if (stage !== "observe") return undefined;
  const [source, channel, peer] = [facts?.source ?? null, content?.step?.source?.channel, facts?.peer];
  return { ...step, source, channel, peer, digest, basis: peer ? "declared" : "unattributed", receiptSeq: null };
}

type Reach = Pick<ReachedRun, "runId" | "seq" | "via" | "fromRunId">;

async function describe(db: Db, reach: Reach): Promise<ReachedRun> {
  const { agent, name } = await db.run.findUniqueOrThrow({ where: { id: reach.runId } });
  const rows = await db.entry.findMany({
    where: { runId: reach.runId, seq: { gte: reach.seq }, ...whereKind("step"), stage: { in: ["act", "respond"] } },
    select: { leaf: true },
    orderBy: { seq: "asc" },
    take: MAX_ACTS_PER_RUN + 1,
  });
  const acts = rows.slice(0, MAX_ACTS_PER_RUN).map((row) => {
    const { seq, at, stage, tool, outcome, facts } = expectKind(parseLeaf(row.leaf), "step");
    return { seq, at, stage, tool, outcome, ok: facts?.ok };
  });
  return { ...reach, agent, run: name, acts, moreActs: rows.length > MAX_ACTS_PER_RUN };
}

async function onwardFrom(db: Db, { runId, seq }: Reach): Promise<Reach[]> {
  const readers = await db.provenance.groupBy({
    by: ["runId"],
    where: { originRunId: runId, originSeq: { gte: seq } },
    _min: { seq: true },
    orderBy: { runId: "asc" },
    take: MAX_RUNS_TRACED,
  });
  const children = await db.run.findMany({
    where: { parentId: runId, id: { gt: seq } },
    select: { id: true },
    take: MAX_RUNS_TRACED,
  });
  return [
    ...readers.map((read): Reach => ({ runId: read.runId, seq: read._min.seq ?? 0, via: "output", fromRunId: runId })),
    ...children.map(({ id }): Reach => ({ runId: id, seq: id, via: "child", fromRunId: runId })),
  ];
}

export async function traceForward(db: Db, seq: number) {
  const receipt = await provenanceReceipt(db, seq);
  if (!receipt) throw notFound("observation", String(seq));
  const runs = new Map<number, ReachedRun>();
  let waiting: Reach[] = [{ runId: receipt.runId, seq, via: "origin", fromRunId: null }];
  // Earliest first, so that each run is met at the first step that could have been shaped.
  for (let next = waiting[0]; next && runs.size < MAX_RUNS_TRACED; next = waiting[0]) {
    runs.set(next.runId, await describe(db, next));
    waiting = [...waiting, ...(await onwardFrom(db, next))]
      .filter(({ runId }) => !runs.has(runId))
      .sort((a, b) => a.seq - b.seq);
  }
  return { receipt, runs: [...runs.values()], truncated: waiting.length > 0 };
}

export type Trace = Awaited<ReturnType<typeof traceForward>>;
