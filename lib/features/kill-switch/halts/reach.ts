import type { Db } from "@/lib/base/db/types";
import { agentsNamed, type Extent, type Scope } from "@/lib/rules/scope";
import { type ChildRun, otherTurnsOf, runsUnder } from "./store";

export interface Reach {
  /** Halted as a whole. */
  agents: string[];
  /** The run that a run scope names. */
  runId?: number;
  /** With the other turns of a named run's conversation, and the runs under those. */
  childRuns: ChildRun[];
  /** How many of them are such turns. */
  otherTurns?: number;
}

/** The agents and runs that a halt covers now. */
export async function reachOf(db: Db, extent: Extent): Promise<Reach> {
  const { scope, releasedAgents: released } = extent;
  if (scope.kind === "run") {
    const where = { agent_name: { agent: scope.agent, name: scope.run } };
    const run = await db.run.findUnique({ where, select: { id: true, conversationId: true } });
    if (!run) return { agents: [], childRuns: [] };
    const turns = run.conversationId === null ? [] : await otherTurnsOf(db, run.conversationId, run.id);
    const ancestorIds = [run, ...turns].map(({ id }) => id);
    const children = await runsUnder(db, "ancestorId", ancestorIds);
    const byId = new Map([...turns, ...children].map((other) => [other.id, other]));
    const childRuns = [...byId.values()].filter(({ id, agent }) => id !== run.id && !released.includes(agent));
    return { agents: [], runId: run.id, childRuns, otherTurns: turns.length };
  }
  const named = agentsNamed(extent) ?? (await db.agent.findMany({ orderBy: { name: "asc" } })).map(({ name }) => name);
  const agents = named.filter((name) => !released.includes(name));
  const childRuns = scope.kind === "fleet" ? [] : await runsUnder(db, "otherAgent", agents);
  const accountedFor = new Set([...agents, ...released]);
  return { agents, childRuns: childRuns.filter(({ agent }) => !accountedFor.has(agent)) };
}

/** Whom an alert about the scope concerns. Nothing stands for the whole fleet. */
export function agentsConcerned(scope: Scope, { agents, childRuns }: Reach): string[] | undefined {
  if (scope.kind === "fleet") return undefined;
  return [...new Set([...("agent" in scope ? [scope.agent] : agents), ...childRuns.map(({ agent }) => agent)])];
}
