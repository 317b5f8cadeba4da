// OpenTelemetry's GenAI spans, recorded as steps that nobody waits for an answer to.
import { Memos } from "@/lib/adapters/memos";
import { Lanes } from "@/lib/base/lanes";
import { inBatchesOf } from "@/lib/base/lists";
import { pagesOf, sizeOf } from "@/lib/base/pool/packed";
import { isProblem, Problem } from "@/lib/base/problem";
import type { Claim } from "@/lib/base/wire/in-flight";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { CALL_PREFIX, type KnownRun } from "@/lib/formats/traces/trace-steps";
import { ENTRIES_PER_PAGE } from "@/lib/ledger/entry-store";
import { parseLeaf } from "@/lib/ledger/leaf";
import { recordStep } from "@/lib/pipeline/record-step";
import readExport, { type Export, type SentTrace } from "./read-export.worker";
import traceSteps from "./trace-steps.worker";

const MAX_TRACES_AT_ONCE_PER_AGENT = 16;
const KEYS_PER_QUERY = 500;

/** What one export adds to a run depends on what the one before it added. */
const lanes: Service<{ runs: Lanes; agents: Lanes }> = {
  create: () => ({ runs: new Lanes(1), agents: new Lanes(MAX_TRACES_AT_ONCE_PER_AGENT) }),
};

export interface Rejected {
  spans: number;
  cause: string;
}

async function knownOf({ db }: Core, agent: string, name: string): Promise<Omit<KnownRun, "history">> {
  const known = { ids: new Set<string>(), open: new Set<string>(), tools: new Set<string>() };
  const run = await db.run.findUnique({ where: { agent_name: { agent, name } }, select: { id: true, lastSeq: true } });
  for (let after = 0; run && after < run.lastSeq; ) {
    const where = { runId: run.id, seq: { gt: after } };
    const select = { seq: true, leaf: true };
    const rows = await db.entry.findMany({ where, select, orderBy: { seq: "asc" }, take: ENTRIES_PER_PAGE });
    for (const leaf of rows.map((row) => parseLeaf(row.leaf))) {
      if (leaf.kind !== "step") continue;
      known.ids.add(leaf.step);
      known.open.delete(leaf.facts?.decision ?? "");
      if (leaf.stage === "decide") known.open.add(leaf.step);
      if (leaf.tool && leaf.step.startsWith(CALL_PREFIX)) known.tools.add(leaf.tool);
    }
    after = rows.at(-1)?.seq ?? run.lastSeq;
  }
  return known;
}

/** Waits for all, so that nothing is still being recorded when the exporter is told to send again. */
async function valuesOf<Value>(work: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

async function recordTrace(core: Core, caller: AgentCaller, sent: SentTrace): Promise<Rejected | undefined> {
  const [memos, keys, history] = [new Memos(core, caller.name), sent.keys.split(" "), new Set<string>()];
  for (const some of inBatchesOf(KEYS_PER_QUERY, keys)) for (const [key] of await memos.read(some)) history.add(key);
  const known = { ...(await knownOf(core, caller.name, sent.run)), history };
  const asked = { trace: sent.trace, known, keying: memos.keying };
  const { steps, leftOut, fault } = await core.pool.run(traceSteps, asked, { lane: caller.name, bytes: sizeOf(sent) });

  let rejected = fault === undefined ? undefined : { spans: Math.min(leftOut, sent.spans), cause: fault };
  function refused(error: unknown): void {
    if (!isProblem(error) || (error.status !== 400 && error.status !== 409)) throw error;
    // Another core has recorded it meanwhile.
    if (error.code !== "step_conflict") rejected = { spans: sent.spans, cause: error.message };
  }
  for await (const page of pagesOf(steps))
    await valuesOf(page.map(({ step, traced }) => recordStep(core, caller, step, { traced }).catch(refused)));
  const fresh = keys.filter((key) => key !== "" && !history.has(key));
  for (const some of inBatchesOf(KEYS_PER_QUERY, fresh)) await memos.write(some.map((key) => [key, 1]));
  return rejected;
}

/** Sending an export again is safe, whatever part of it was recorded. `claim` takes what unzipping adds to it. */
export async function recordTraces(core: Core, caller: AgentCaller, given: Export, claim: Claim): Promise<Rejected> {
  const { name } = caller;
  const load = { lane: `${name} reading`, bytes: given.isGzipped ? Number.POSITIVE_INFINITY : given.body.length };
  const { keying } = new Memos(core, name);
  const { traces, bytes, rejected } = await core.pool.run(readExport, { ...given, keying }, load);
  if (!claim.add(Math.max(0, bytes - given.body.length))) {
    const message = "This agent has too many large exports in flight. Try again shortly.";
    throw new Problem(503, "overloaded", message, { retryAfterSeconds: 1 });
  }
  const { runs, agents } = core.service(lanes);
  const inTurn = (trace: SentTrace) =>
    runs.run(`${name}\n${trace.run}`, () => agents.run(name, () => recordTrace(core, caller, trace)));
  for await (const page of pagesOf(traces))
    for (const more of await valuesOf(page.map(inTurn)))
      if (more) Object.assign(rejected, { spans: rejected.spans + more.spans, cause: more.cause });
  return rejected;
}
