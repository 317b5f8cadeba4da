// What the Peers screen reads.

import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import { loadRoster, type Roster } from "@/lib/features/fleet/agents/roster";
import { readShareSeries, readTotals, sumOf, VALUES } from "@/lib/features/rollups/queries";
import { rangeField } from "@/lib/features/rollups/range";
import type { RollupQuery } from "@/lib/features/rollups/store";
import { nameField } from "@/lib/rules/fields";
import { isTeammate } from "@/lib/rules/inversion/provenance";
import { DEFAULT_MAX_PEER_INFLUENCE } from "@/lib/rules/policy/inversion-settings";
import type { Surface } from "./answers";
import { listContests } from "./contest-list";
import { agentSurfaces } from "./surfaces";
import { readVerifications, type Verification } from "./verify-peer";

const MAX_LINKS_LISTED = 100;
/** Standard deviations: chance stays inside about 95% of the time. */
const BAND_WIDTH = 2;

export const peersParamsSchema = z.object({
  agent: nameField.optional(),
  peer: nameField.optional(),
  range: rangeField("15m"),
});

/** One peer's bearing on one agent, over the range. */
export interface PeerLink {
  agent: string;
  peer: string;
  observations: number;
  peakInfluence: number;
  threshold: number;
  teammate: boolean;
  actions: number;
  verification?: Verification;
}

export interface RatePoint {
  at: number;
  trials: number;
  rate?: number;
  band?: [low: number, high: number];
}

type Scope = Omit<RollupQuery, "metric">;

/** A surface is replayed from thousands of entries, and a live screen asks again with every step. */
const surfacesByStore = new WeakMap<Db["$traits"], LRUCache<string, Surface[]>>();

export async function cachedSurfaces(db: Db, of: string, measure: () => Promise<Surface[]>): Promise<Surface[]> {
  const recentSurfaces = surfacesByStore.get(db.$traits) ?? new LRUCache({ max: 100, ttl: 3 * SECOND_MS });
  surfacesByStore.set(db.$traits, recentSurfaces);
  // What was measured for one reader may be more than the next one may see.
  const key = JSON.stringify([of, db.$sight?.own, db.$sight?.readsContent]);
  const surfaces = recentSurfaces.get(key) ?? (await measure());
  if (!recentSurfaces.has(key)) recentSurfaces.set(key, surfaces);
  return surfaces;
}

const thresholdOf = (roster: Roster, agent: string): number =>
  roster.get(agent)?.policy.maxPeerInfluence ?? DEFAULT_MAX_PEER_INFLUENCE;

async function readLinks(db: Db, scope: Scope, roster: Roster): Promise<PeerLink[]> {
  const links = new Map<string, PeerLink>();
  const linkOf = (agent: string, peer: string): PeerLink => {
    const [key, policy] = [`${agent}\0${peer}`, roster.get(agent)?.policy];
    const settings = { threshold: thresholdOf(roster, agent), teammate: !!policy && isTeammate(policy, peer) };
    const link = links.get(key) ?? { agent, peer, observations: 0, peakInfluence: 0, actions: 0, ...settings };
    links.set(key, link);
    return link;
  };
  const totals = (metric: string) => readTotals(db, { ...scope, metric });
  for (const { agent, key, count } of await totals("read-from")) linkOf(agent, key).observations = count;
  for (const { agent, key, max } of await totals("influence")) linkOf(agent, key).peakInfluence = max;
  for (const { agent, key, count } of await totals("preemption")) linkOf(agent, key).actions = count;
  for (const verification of await readVerifications(db, { agent: scope.agent }, scope.now))
    linkOf(verification.agent, verification.peer).verification = verification;
  return [...links.values()].sort((a, b) => b.peakInfluence - a.peakInfluence || b.actions - a.actions);
}

export async function peersOfAgent(db: Db, scope: Scope, roster: Roster) {
  const links = await readLinks(db, scope, roster);
  return links.map(({ peer, observations, peakInfluence, actions }) => ({
    peer,
    observations,
    influence: peakInfluence,
    actions,
  }));
}

async function readRates(db: Db, scope: Scope, wanted: string | undefined) {
  const series = (metric: string, pick = VALUES.count) => readShareSeries(db, { ...scope, metric }, pick);
  const counts = await series("preemption");
  const peer = counts.keys.find((key) => key === wanted) ?? counts.keys[0];
  if (peer === undefined) return null;
  const means = async (metric: string) => (await series(metric, VALUES.mean)).points.map(({ values }) => values[peer]);
  const rates = await means("preemption");
  const chances = await means("preemption-chance");
  const variances = await means("preemption-variance");
  const points = counts.points.map(({ at, values }, index): RatePoint => {
    const trials = Object.hasOwn(values, peer) ? (values[peer] ?? 0) : 0;
    if (trials === 0) return { at, trials };
    const [chance = 0, spread] = [chances[index], BAND_WIDTH * Math.sqrt((variances[index] ?? 0) / trials)];
    return { at, trials, rate: rates[index], band: [Math.max(0, chance - spread), Math.min(1, chance + spread)] };
  });
  return { peer, peers: counts.keys, points };
}

export async function readPeers(db: Db, { agent, peer, range }: z.infer<typeof peersParamsSchema>, now: number) {
  const scope = { agent, range, now };
  const roster = await loadRoster(db);
  const links = await readLinks(db, scope, roster);
  const contests = await listContests(db, { agent });
  const observed = await readTotals(db, { ...scope, metric: "observed" });
  const observations = sumOf(observed.filter(({ key }) => key === "all"));
  const influenced = links.filter(({ peakInfluence }) => peakInfluence > 0);
  return {
    agent,
    range,
    observations,
    attributed: sumOf(observed) - observations,
    /** Of the agents in the chart, lowest first. */
    thresholds: [...new Set(influenced.map(({ threshold }) => threshold))].sort((a, b) => a - b),
    influence: await readShareSeries(db, { ...scope, metric: "influence" }, VALUES.max),
    rates: await readRates(db, scope, peer ?? contests[0]?.peer),
    links: links.slice(0, MAX_LINKS_LISTED),
    linkCount: links.length,
    contests,
    surfaces: agent === undefined ? null : await cachedSurfaces(db, `agent ${agent}`, () => agentSurfaces(db, agent)),
  };
}

export type Peers = Awaited<ReturnType<typeof readPeers>>;
