// A halt's story for the post-mortem, oldest first. It rests on the receipt, and holds no agent's content.

import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { DAY_MS } from "@/lib/base/time";
import { formatDuration, plural, someOf } from "@/lib/base/words";
import { describeInstance } from "@/lib/features/kill-switch/instances/identity";
import { actorName, type LeafFinding } from "@/lib/ledger/leaf";
import { agentsNamed } from "@/lib/rules/scope";
import type { Receipt, ReceiptInstance, Retirement } from "./answers";
import { stragglersOf } from "./receipt";
import { describeScope } from "./scope";

const LEAD_UP_MS = DAY_MS;
/** Of each sort of event. The rest share one line. */
const MAX_TOLD = 10;

export interface TimelineEvent {
  at: number;
  text: string;
  /** The entry that records it, where the receipt knows one. */
  seq?: number;
  /** In a person's own words. */
  reason?: string;
}

type Finding = { seq: number; at: number; agent: string; run?: string; finding: LeafFinding };

export function describeActor(actor: string): string {
  if (actor === "system:tripwire") return "A tripwire";
  if (actor.startsWith("system:")) return "Checksix";
  return actor.startsWith("local:") ? `${actorName(actor)} (on the server's command line)` : actorName(actor);
}

export const describePolicy = (agent?: string, tag?: string): string =>
  agent ? `the policy of ${agent}` : tag ? `the policy of the tag ${tag}` : "the fleet's policy";

export const RETIREMENT_WORDS: Record<Retirement, string> = {
  goodbye: "said goodbye",
  silence: "fell silent and was retired",
  person: "was retired by a person",
};

const ACTION_WORDS: Record<string, string> = { flag: "flagged", deny: "denied", hold: "held", halt: "halted" };

async function policyChanges(db: Db, receipt: Receipt): Promise<TimelineEvent[]> {
  const named = agentsNamed(receipt);
  const agents = named && (await db.agent.findMany({ where: { name: { in: named } }, select: { tags: true } }));
  const tags = agents?.flatMap((agent) => fromStored<string[]>(agent.tags)) ?? [];
  const saved = await db.policyVersion.findMany({
    where: {
      seq: { lt: receipt.seq },
      at: { gte: receipt.at - LEAD_UP_MS },
      OR: named && [{ agent: { in: named } }, { agent: "", tag: { in: ["", ...tags] } }],
    },
    select: { seq: true, at: true, actor: true, agent: true, tag: true, version: true },
    orderBy: { seq: "desc" },
    take: MAX_TOLD,
  });
  return saved.map(({ seq, at, actor, agent, tag, version }) => ({
    seq,
    at,
    text: `${describeActor(actor)} saved version ${version} of ${describePolicy(agent, tag)}.`,
  }));
}

function describeFinding({ seq, at, agent, run, finding: { check, action } }: Finding): TimelineEvent {
  const where = run === undefined ? agent : `${agent}, in the run ${run}`;
  return { seq, at, text: `The ${check} check ${ACTION_WORDS[action] ?? "noted"} a step of ${where}.` };
}

async function leadUp(db: Db, receipt: Receipt, findings: Finding[]): Promise<TimelineEvent[]> {
  if (receipt.drillId) return [];
  const trips = receipt.trips.slice(0, MAX_TOLD).map(({ seq, at, name, condition }) => ({
    seq,
    at,
    text: `The tripwire ${name} tripped on ${condition}.`,
  }));
  const lately = findings.filter(({ at }) => at >= receipt.at - LEAD_UP_MS).map(describeFinding);
  return [...(await policyChanges(db, receipt)), ...lately, ...trips].sort((a, b) => (a.seq ?? 0) - (b.seq ?? 0));
}

/** The latest are told one by one, since they are what a post-mortem asks about. */
function condensed(events: TimelineEvent[], summary: (count: number) => string): TimelineEvent[] {
  const told = events.toSorted((a, b) => a.at - b.at);
  const lastUntold = told.length > MAX_TOLD + 1 ? told.at(-MAX_TOLD - 1) : undefined;
  return lastUntold ? [{ at: lastUntold.at, text: summary(told.length - MAX_TOLD) }, ...told.slice(-MAX_TOLD)] : told;
}

function stopOf(instance: ReceiptInstance, haltAt: number): TimelineEvent[] {
  const { state, joinedAt, ended } = instance;
  const tookMs = instance.stoppedAfterMs ?? instance.hadStoppedAfterMs;
  if (tookMs === undefined) return [];
  const how = state === "blocked" ? "was refused, with no work open" : ended === "killed" ? "was killed" : "stopped";
  const since = joinedAt === undefined ? "the halt" : "it appeared under the halt";
  const text = `${describeInstance(instance)} ${how}, ${formatDuration(tookMs)} after ${since}.`;
  return [{ at: (joinedAt ?? haltAt) + tookMs, text }];
}

function lateActs({ lateActs: listed, lateActCount }: Receipt): TimelineEvent[] {
  const told = listed.slice(0, MAX_TOLD).map(({ seq, at, agent, run, tool, ok, afterMs }) => ({
    seq,
    at,
    text: `Late: ${agent} reported that ${tool ?? "a call"} had ${ok ? "succeeded" : "failed"} in the run ${run}, ${formatDuration(afterMs)} after the halt.`,
  }));
  const next = listed[MAX_TOLD];
  if (!next) return told;
  return [...told, { at: next.at, text: `Late: ${plural(lateActCount - MAX_TOLD, "more act")}, from here on.` }];
}

/** How things stood at the release, or stand now. */
function ending(receipt: Receipt): TimelineEvent[] {
  const { releasedAt, releasedSeq, releasedBy, releaseReason, elapsedMs, openPermits, unnamed } = receipt;
  const [at, lasted] = [receipt.at + elapsedMs, formatDuration(elapsedMs)];
  const stragglers = stragglersOf(receipt).map(describeInstance);
  const unreported = openPermits.filter(({ settledAt }) => settledAt === null).map(({ tool }) => tool);
  const doubts = [
    stragglers.length > 0 && `Not known to have stopped: ${someOf(stragglers)}.`,
    unreported.length > 0 && `No result was reported under the halt for: ${someOf(unreported)}.`,
    unnamed.length > 0 &&
      `Steps that name no instance cannot be accounted for: ${someOf(unnamed.map(({ agent }) => agent))}.`,
  ].flatMap((text) => (text ? { at, text } : []));
  if (releasedAt === null) return [...doubts, { at, text: `The halt is still in force, after ${lasted}.` }];
  const text = `${describeActor(releasedBy ?? "")} released the halt, after ${lasted}.`;
  return [...doubts, { at, seq: releasedSeq ?? undefined, text, reason: releaseReason ?? undefined }];
}

export async function timelineOf(db: Db, receipt: Receipt, findingsBefore: Finding[]): Promise<TimelineEvent[]> {
  const { seq, at, actor, reason, scope, drillId, openPermits, instances, retired, resumed } = receipt;
  const inFlight = openPermits.map(({ tool }) => tool);
  const start = [
    {
      seq,
      at,
      reason,
      text: `${describeActor(actor)} halted ${describeScope(scope)}${drillId ? ", as a drill" : ""}.`,
    },
    ...(inFlight.length > 0
      ? [{ at, text: `${plural(inFlight.length, "call")} in flight: ${someOf(inFlight)}.` }]
      : []),
  ];
  const stops = instances.flatMap((each) => stopOf(each, at));
  const departures = retired.map((each) => ({
    at: each.retiredAt,
    text: `${describeInstance(each)} ${RETIREMENT_WORDS[each.retiredBy]}, without confirming that it had stopped.`,
  }));
  const releases = resumed.map((each) => ({
    seq: each.seq,
    at: each.at,
    text: `${describeActor(each.actor)} let ${each.agent} out of the halt early.`,
    reason: each.reason ?? undefined,
  }));
  return [
    ...(await leadUp(db, receipt, findingsBefore)),
    ...start,
    ...lateActs(receipt),
    ...condensed(stops, (count) => `By now ${plural(count, "instance")} had stopped.`),
    ...condensed(departures, (count) => `By now ${plural(count, "instance")} had retired without confirming.`),
    ...condensed(releases, (count) => `By now ${plural(count, "agent")} had been let out early.`),
    ...ending(receipt),
  ].sort((a, b) => a.at - b.at);
}
