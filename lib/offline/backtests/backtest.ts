import type { Db, Run } from "@/lib/base/db/types";
import { groupBy, inBatchesOf } from "@/lib/base/lists";
import { currentPolicies, Policies } from "@/lib/features/fleet/agents/current-policies";
import { agentNamed, loadRoster, type Roster } from "@/lib/features/fleet/agents/roster";
import { policyVersion } from "@/lib/features/fleet/policies/queries";
import { labelsOfRuns } from "@/lib/features/reviews/store";
import { historyKeysOf } from "@/lib/features/runs/shared-history";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import { whereKind } from "@/lib/ledger/kinds";
import type { BacktestReport } from "@/lib/offline/answers";
import { OfflineUsage } from "@/lib/rules/judging/usage";
import { layeredPolicy, type TeamTerms } from "@/lib/rules/layers/layers";
import { FLEET, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import { samePolicy } from "@/lib/rules/policy/draft";
import type { Policy, PolicyDocument } from "@/lib/rules/policy/schema";
import { emptyAccount } from "@/lib/rules/run/account";
import type { RunHistory } from "@/lib/rules/run/history";
import { agentsIn } from "@/lib/rules/scope";
import { addToReport, addTrips, emptyReport } from "./add-to-report";
import { type RecordedStep, recordedStep } from "./recorded-step";
import { ReplayedRules } from "./replayed-rules";
import { type Judged, ReplayedRun } from "./replayed-run";
import { ReplayedTripwires } from "./replayed-tripwires";

const MAX_BACKTEST_STEPS = 1_000_000;
const RUNS_PER_QUERY = 200;
/** A step may be 4 MiB. */
const STEPS_PER_PAGE = 50;

/** `agent` or `tag` says whose policy the draft replaces. */
export interface BacktestPlan extends Partial<PolicyOwner> {
  draft: PolicyDocument;
  /** If a team drafted it. */
  team?: TeamTerms;
  since: number;
  maxRuns: number;
  maxSteps?: number;
  /** The id of a run that is taken first, however old it is. */
  firstRun?: number;
  /** The ledger's position when the backtest began. Later steps are no part of it. */
  upTo: number;
}

export interface Progress {
  steps: number;
  totalSteps: number;
}

async function selectRuns(db: Db, roster: Roster, plan: BacktestPlan) {
  const { agent, tag, since, maxRuns, maxSteps = MAX_BACKTEST_STEPS, firstRun, upTo } = plan;
  const tagged = tag && { in: agentsIn({ kind: "tag", tag }, roster) };
  const where = { agent: agent || tagged || undefined, lastAt: { gte: since }, id: { lte: upTo } };
  const latest = await db.run.findMany({ where, orderBy: { id: "desc" }, take: maxRuns });
  const first = firstRun === undefined ? [] : await db.run.findMany({ where: { ...where, id: firstRun } });
  let steps = 0;
  const runs = [...first, ...latest.filter(({ id }) => id !== firstRun)].filter((run) => {
    steps += run.steps;
    return steps <= maxSteps;
  });
  return { runs, inPeriod: latest.length < maxRuns ? latest.length : await db.run.count({ where }) };
}

/** The positions of the runs' steps in the ledger's order, since rate limits and shared budgets depend on it. */
async function indexSteps(db: Db, runs: Run[], upTo: number) {
  const positions: number[] = [];
  const lastOf = new Map<number | null, number>();
  for (const batch of inBatchesOf(RUNS_PER_QUERY, runs)) {
    const ids = batch.map(({ id }) => id);
    const where = { runId: { in: ids }, seq: { lte: upTo }, ...whereKind("step") };
    for (const { seq, runId } of await db.entry.findMany({ where, select: { seq: true, runId: true } })) {
      positions.push(seq);
      lastOf.set(runId, Math.max(seq, lastOf.get(runId) ?? 0));
    }
  }
  return { positions: positions.sort((a, b) => a - b), lastOf };
}

/** For each run, the lists that its history joins and those that it reads. Only runs hold them, so they go with their last. */
function sharingAmong(rows: Map<number, Run>) {
  const byKey = new Map([...rows.values()].flatMap(historyKeysOf).map((key): [string, RunHistory[]] => [key, []]));
  const joined = (row: Run) => historyKeysOf(row).map((key) => byKey.get(key) ?? []);
  const read = (row?: Run): RunHistory[][] => (row ? [...joined(row), ...read(rows.get(row.parentId ?? 0))] : []);
  return new Map([...rows].map(([id, row]) => [id, { joins: joined(row), shared: read(row) }]));
}

/** The policy that judged a step, by the versions in its leaf. */
function policiesOfThePast(db: Db) {
  const known = new Map<string, Policy>();
  return async ({ agent, policy: versions = { fleet: 0, agent: 0 }, facts }: StepLeaf): Promise<Policy> => {
    const ofTags = facts?.tagPolicies ?? {};
    const key = JSON.stringify([versions, ofTags, agent]);
    async function read(): Promise<Policy> {
      const policies = new Policies();
      const add = async (owner: PolicyOwner, version: number) =>
        policies.set(owner, await policyVersion(db, owner, version));
      await add(FLEET, versions.fleet);
      for (const [tag, version] of Object.entries(ofTags)) await add(ownerOf({ tag }), version);
      await add(ownerOf({ agent }), versions.agent);
      return layeredPolicy(policies.layersOf({ name: agent, tags: Object.keys(ofTags) }));
    }
    const policy = known.get(key) ?? (await read());
    known.set(key, policy);
    return policy;
  };
}

/** Replays recorded runs under a draft, through the checks that judge live steps. It only reads. */
export async function backtest(
  db: Db,
  plan: BacktestPlan,
  onProgress?: (progress: Progress) => void,
  onJudged?: (step: RecordedStep, judged: Judged) => Promise<void>,
): Promise<BacktestReport> {
  const roster = await loadRoster(db);
  const { runs, inPeriod } = await selectRuns(db, roster, plan);
  const { positions, lastOf } = await indexSteps(db, runs, plan.upTo);
  const rows = new Map(runs.map((row) => [row.id, row]));
  const parents = new Set(runs.map(({ parentId }) => parentId));
  const labels = groupBy(await labelsOfRuns(db, [...rows.keys()]), ({ runId }) => runId);

  const agents = [...new Set(runs.map(({ agent }) => agent))].map((name) => agentNamed(roster, name));
  const [owner, ofAgents] = [ownerOf(plan), agents.map(({ name }) => ownerOf({ agent: name }))];
  const drafted = await currentPolicies(
    db,
    agents.flatMap(({ tags }) => tags),
    ofAgents,
  );
  drafted.set(owner, { version: drafted.of(owner).version + 1, document: plan.draft, team: plan.team });
  const byAgent = new Map(
    agents.map(({ name, tags }) => {
      const draft = layeredPolicy(drafted.layersOf({ name, tags }));
      return [name, { draft, usage: new OfflineUsage(), tripwires: new ReplayedTripwires(name, draft) }];
    }),
  );
  const rules = await ReplayedRules.of(db, roster, runs, (agent) => byAgent.get(agent)?.draft);
  const policyThatJudged = policiesOfThePast(db);
  function isCurrent({ agent, policy, facts }: StepLeaf): boolean {
    const { policyVersions, tagPolicies } = agentNamed(roster, agent);
    return samePolicy([policy, facts?.tagPolicies], [policyVersions, tagPolicies]);
  }

  const report = { ...emptyReport(), runsLeftOut: inPeriod - runs.length };
  const open = new Map<number | null, ReplayedRun>();
  const conversations = new Map(runs.flatMap(({ conversationId: id }) => (id === null ? [] : [[id, emptyAccount()]])));
  const sharing = sharingAmong(rows);
  function begin(leaf: StepLeaf): ReplayedRun {
    const row = rows.get(leaf.runId);
    const ofAgent = byAgent.get(leaf.agent);
    const { joins = [], shared = [] } = sharing.get(leaf.runId) ?? {};
    sharing.delete(leaf.runId);
    if (!row || !ofAgent) throw new Error(`Entry ${leaf.seq} does not agree with its run.`);
    const family = { parent: open.get(row.parentId), shared, hasChildren: parents.has(row.id) };
    const conversation = row.conversationId === null ? undefined : conversations.get(row.conversationId);
    const run = new ReplayedRun(row, { ...ofAgent, ...family, conversation, rules, labels: labels.get(row.id) ?? [] });
    for (const list of joins) list.push(run.offline.history);
    if (!isCurrent(leaf)) report.runsUnderOlderPolicy += 1;
    open.set(row.id, run);
    return run;
  }

  for (let start = 0; start < positions.length; start += STEPS_PER_PAGE) {
    onProgress?.({ steps: start, totalSteps: positions.length });
    const wanted = positions.slice(start, start + STEPS_PER_PAGE);
    const select = { leaf: true, content: true };
    const page = await db.entry.findMany({ where: { seq: { in: wanted } }, orderBy: { seq: "asc" }, select });
    for (const row of page) {
      const recorded = recordedStep(row);
      const { leaf } = recorded;
      const run = open.get(leaf.runId) ?? begin(leaf);
      await rules.catchUp(leaf.seq);
      const signs = run.take(recorded, await policyThatJudged(leaf));
      byAgent.get(leaf.agent)?.tripwires.take(leaf, signs);
      if (onJudged && run.judged) await onJudged(recorded, run.judged);
      if (leaf.seq !== lastOf.get(leaf.runId)) continue;
      addToReport(report, run);
      rules.end(leaf.runId);
      // Its children may still draw on its budget.
      if (!parents.has(leaf.runId)) open.delete(leaf.runId);
    }
  }
  for (const { tripwires } of byAgent.values()) await tripwires.takeLapses(db, runs, plan.upTo);
  addTrips(
    report,
    [...byAgent.values()].flatMap(({ tripwires }) => [...tripwires.trips(rows)]),
  );
  onProgress?.({ steps: positions.length, totalSteps: positions.length });
  return report;
}
