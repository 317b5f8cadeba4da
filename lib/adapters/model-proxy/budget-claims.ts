// A model is paid before its reply can be refused, so budgets are asked before a request goes out.

import type { Core, Service } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { conversationsOf } from "@/lib/features/runs/accounts";
import { usedToday } from "@/lib/features/runs/daily-usage";
import { lineageOf } from "@/lib/features/runs/lineage";
import { findRun } from "@/lib/features/runs/live-runs";
import type { Tx } from "@/lib/ledger/transaction";
import { writeInOrder } from "@/lib/pipeline/run-order";
import { leastMore, overruns } from "@/lib/rules/checks/budget";
import type { RunView } from "@/lib/rules/checks/check";
import { accountOfDay } from "@/lib/rules/checks/daily-budget";
import type { Policy } from "@/lib/rules/policy/schema";
import type { Account } from "@/lib/rules/run/account";
import type { Cost } from "@/lib/rules/run/cost";

const STOPS = new Set(["deny", "hold", "halt"]);

type Limit = Pick<RunView["accounts"][number], "account" | "budget"> & { key: string };

/** What a request that is with the provider will cost at the least. */
interface Outlay {
  keys: string[];
  cost: Partial<Cost>;
  charged: Promise<void>;
}

const outlays: Service<Set<Outlay>> = { create: () => new Set() };

/** The budgets that can stop the run. */
async function limitsOf(tx: Tx, agent: string, name: string): Promise<Limit[]> {
  const roster = await tx.view(rosterView);
  const { policy } = agentNamed(roster, agent);
  const binds = (check: string) => policy.mode === "enforce" && STOPS.has(policy.checks?.[check] ?? "halt");
  const budgetOf = (owner: string) => roster.get(owner)?.policy.budget;
  const limits: Limit[] = [];
  const run = binds("budget") ? await findRun(tx, agent, name) : undefined;
  if (run) {
    const lineage = await lineageOf(tx, run);
    // A conversation has the id of its first turn's run. So that turn's outlay counts for the turns that join it too.
    for (const { row } of lineage) limits.push({ key: `${row.id}`, account: row, budget: budgetOf(row.agent) });
    for (const { row, agent: owner } of await conversationsOf(tx, lineage))
      limits.push({ key: `${row.id}`, account: row, budget: budgetOf(owner) });
  }
  if (policy.dailyBudget && binds("daily-budget"))
    limits.push({ key: `day ${agent}`, account: accountOfDay(await usedToday(tx, agent)), budget: policy.dailyBudget });
  return limits.filter(({ budget }) => budget);
}

function isUsedUp({ account, budget = {} }: Limit, pending: Outlay[] = []): boolean {
  const sum = (measure: keyof Cost) => pending.reduce((total, { cost }) => total + (cost[measure] ?? 0), 0);
  const after: Account = {
    ...account,
    spentTokens: account.spentTokens + sum("tokens"),
    spentMicroUsd: account.spentMicroUsd + sum("microUsd"),
  };
  return overruns(after, leastMore(after), budget).length > 0;
}

/** `after` resolves when it is worth asking again. */
export type Claim = "claimed" | "spent" | { after: Promise<void> };

interface Request {
  agent: string;
  run: string;
  leastCost(policy: Policy): Partial<Cost>;
  /** Resolves once its cost is in the ledger, or it has none. */
  charged: Promise<void>;
}

/**
 * Whether the request may go out, answered after the steps sent before it. If what is left may go to requests that
 * are with the provider, ask again `after` one of them is charged: an estimate alone refuses nothing.
 */
export function claimBudget(core: Core, request: Request): Promise<Claim> {
  const { agent, run, charged } = request;
  const open = core.service(outlays);
  const write = async (tx: Tx): Promise<Claim> => {
    const limits = await limitsOf(tx, agent, run);
    if (limits.length === 0) return "claimed";
    if (limits.some((limit) => isUsedUp(limit))) return "spent";
    for (const limit of limits) {
      // A transaction may be tried again, and then finds this request's own outlay.
      const pending = [...open].filter((other) => other.charged !== charged && other.keys.includes(limit.key));
      if (isUsedUp(limit, pending)) return { after: Promise.race(pending.map((other) => other.charged)) };
    }
    const { policy } = agentNamed(await tx.view(rosterView), agent);
    const outlay = { keys: limits.map(({ key }) => key), cost: request.leastCost(policy), charged };
    open.add(outlay);
    charged.then(() => open.delete(outlay));
    return "claimed";
  };
  return writeInOrder(core, agent, { run }, async () => ({ write }));
}
