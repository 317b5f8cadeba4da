import { Counter, Gauge, Registry } from "prom-client";
import { openFlights } from "@/lib/adapters/model-proxy/flight";
import type { Db } from "@/lib/base/db/types";
import { DAY_MS, SECOND_MS } from "@/lib/base/time";
import { lagsOfFeeds } from "@/lib/features/alerts/store";
import type { Core } from "@/lib/features/core";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { type DashboardState, healthOf } from "@/lib/features/health";
import { fleetStatus } from "@/lib/features/kill-switch/fleet-status";

type Sample = [labels: Record<string, string>, value: number];

/** Counters are sums over the ledger, so they survive a restart, and every core of one store gives the same. */
const COUNTERS = [
  { name: "steps", help: "Steps recorded.", labels: ["outcome"] },
  { name: "findings", help: "Steps with a finding of a check.", labels: ["check", "action"] },
  { name: "runs", help: "Runs started, and runs halted by a check.", labels: ["event"] },
];

type Reading = [name: string, help: string, samples: Sample[] | number];

/** These count the work of every team. */
const gaugesOfCore = (core: Core): Reading[] => [
  ["ledger_entries", "Entries in the ledger.", core.writer.size],
  [
    "rollup_lag_entries",
    "Entries that the counters do not include yet.",
    core.writer.size - Math.max(0, core.rolledUpTo),
  ],
  ["write_queue_length", "Writes that wait on this core.", core.writer.queued],
  ["proxy_requests_in_flight", "Model requests that this core is carrying.", core.service(openFlights).size],
  ["resident_memory_bytes", "The memory of this core.", process.memoryUsage.rss()],
];

async function gaugesOfFeeds({ db, now }: Core): Promise<Reading[]> {
  const feeds = await lagsOfFeeds(db);
  const waitedSeconds = (since: number | null) => (now() - (since ?? now())) / SECOND_MS;
  return [
    [
      "feed_lag_entries",
      "Entries that a feed has yet to send.",
      feeds.map(({ name, entries }) => [{ feed: name }, entries]),
    ],
    [
      "feed_lag_seconds",
      "How long the oldest of them has waited.",
      feeds.map(({ name, since }) => [{ feed: name }, waitedSeconds(since)]),
    ],
  ];
}

async function gaugesOf(core: Core, reader: PersonCaller, db: Db, dashboard: DashboardState): Promise<Reading[]> {
  const { inForce, agents, readiness } = await fleetStatus(core, reader, { limit: 0 });
  const reviews = await db.review.groupBy({ by: ["kind"], where: { state: "open" }, _count: true });
  const openOfKind = (kind: string): Sample => [{ kind }, reviews.find((row) => row.kind === kind)?._count ?? 0];
  const parts = Object.entries((await healthOf(core, dashboard)).parts).filter(([, { state }]) => state !== "off");
  return [
    ["part_up", "1 while a part of this core works.", parts.map(([part, { state }]) => [{ part }, +(state === "ok")])],
    ...(reader.tags === null ? [...gaugesOfCore(core), ...(await gaugesOfFeeds(core))] : []),
    [
      "halts_in_force",
      "Halts in force.",
      [
        [{ kind: "real" }, inForce.real],
        [{ kind: "drill" }, inForce.drills],
      ],
    ],
    [
      "agent_halted",
      "1 while a halt covers the whole agent.",
      agents.map(({ name, mode, halted }) => [{ agent: name, mode }, +halted]),
    ],
    ["instances", "Instances that have not retired.", readiness.total],
    ["instances_ready", "Instances that can be stopped now.", readiness.ready],
    ["reviews_open", "Reviews that wait for a person.", ["hold", "flag", "sample"].map(openOfKind)],
  ];
}

/** The present state, in Prometheus's text format. */
export async function scrape(core: Core, reader: PersonCaller, dashboard: DashboardState) {
  const { db } = await coreSeenBy(core, reader);
  const registry = new Registry();
  const registers = [registry];
  for (const [name, help, given] of await gaugesOf(core, reader, db, dashboard)) {
    const samples: Sample[] = typeof given === "number" ? [[{}, given]] : given;
    if (samples[0] === undefined) continue;
    const gauge = new Gauge({ name: `checksix_${name}`, help, labelNames: Object.keys(samples[0][0]), registers });
    for (const [labels, value] of samples) gauge.set(labels, value);
  }
  for (const { name, help, labels } of COUNTERS) {
    const counter = new Counter({ name: `checksix_${name}_total`, help, labelNames: ["agent", ...labels], registers });
    const where = { metric: name, grainMs: DAY_MS };
    const sums = await db.rollup.groupBy({ by: ["agent", "key"], where, _sum: { count: true } });
    for (const { agent, key, _sum } of sums) counter.labels(agent, ...key.split(" ")).inc(_sum.count ?? 0);
  }
  return { type: registry.contentType, text: await registry.metrics() };
}
