import { hash } from "node:crypto";
import { z } from "zod";
import type { Contest } from "@/lib/base/db/types";
import { canonicalJson } from "@/lib/base/json";
import { conflict, invalid } from "@/lib/base/problem";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { historyOf } from "@/lib/features/runs/run-history";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField } from "@/lib/rules/fields";
import { DEFAULT_POINT } from "@/lib/rules/inversion/contest";
import { noteOf } from "@/lib/rules/inversion/note";
import type { PastStep } from "@/lib/rules/run/history";
import { type AgentRequest, idTaken, writeForRun } from "./agent-request";
import {
  type ContestKey,
  contestOf,
  MAX_CONTESTS_PER_AGENT,
  oddsAt,
  openContest,
  recordTrial,
  type Trial,
} from "./contests";
import { wasShownBefore } from "./draws";
import { timeField } from "./fields";
import { habitNow, memoryOf, readMemory, saveMemory } from "./point-memory";
import { recentDecisions } from "./recent-decisions";

export const peerActionSchema = z.object({
  id: nameField,
  run: nameField,
  peer: nameField,
  point: nameField.default(DEFAULT_POINT),
  anticipates: nameField,
  decision: nameField.optional(),
  at: timeField.optional(),
});
type PeerActionReport = z.output<typeof peerActionSchema>;

async function contestFor(tx: Tx, key: ContestKey): Promise<Contest> {
  const known = await contestOf(tx.db, key);
  if (known) return known;
  const { agent, point } = key;
  const contest = await openContest(tx, key);
  if (!contest) {
    const message = `An agent has at most ${MAX_CONTESTS_PER_AGENT} pairs of peer and point. Use names that recur.`;
    throw conflict("too_many_contests", message, "point");
  }
  // The agent's habits count from before the first report.
  if (!(await readMemory(tx.db, agent, point)))
    await saveMemory(tx.db, agent, point, memoryOf((await recentDecisions(tx.db, agent)).get(point) ?? []));
  return contest;
}

/** The decision that a report names, if it has already been made. */
async function decisionNamed({ tx, run }: AgentRequest, { decision, point }: PeerActionReport) {
  const step = run && decision !== undefined ? (await historyOf(tx, run, [decision])).step(decision) : undefined;
  if (!step) return undefined;
  if (step.stage !== "decide") throw invalid("decision", `must name a decide step, and this one is ${step.stage}`);
  if (step.outcome === "hold" && !noteOf(step).scored) return undefined;
  const actual = noteOf(step).point ?? DEFAULT_POINT;
  // The step that a halt answered was not looked at, so its point is not known.
  if (step.outcome === "halt" && step.notes.inversion === undefined) return "unjudged";
  if (actual !== point) throw invalid("point", `must be ${JSON.stringify(actual)}, the point of that decision`);
  return noteOf(step).choiceErased ? "unjudged" : step;
}

async function lateTrial(
  { tx, run, subject }: AgentRequest,
  { id: contestId, agent, point }: Contest,
  decision: PastStep,
  { seq, madeAt, anticipates }: { seq: number; madeAt: number; anticipates: string },
): Promise<Trial> {
  const { choice = decision.tool ?? "", options, draw: drawSeq } = noteOf(decision);
  const memory = (await readMemory(tx.db, agent, point)) ?? memoryOf([]);
  const habit = memory.latest?.seq === decision.seq ? memory.earlier : habitNow(memory);
  const draw = drawSeq === undefined ? undefined : await tx.db.draw.findUniqueOrThrow({ where: { seq: drawSeq } });
  const history = run && (await historyOf(tx, run, [decision.id]));
  // A decision that was held has been visible since it was first sent.
  const leadMs = (history?.sendings(decision.id)[0] ?? decision).at - madeAt;
  const reacted = leadMs <= 0 || (history && wasShownBefore(history, drawSeq, decision.id));
  const where = { contestId, run: subject.run, state: "counted", decision: decision.id };
  const discount = reacted ? "reaction" : (await tx.db.peerAction.findFirst({ where })) ? "repeated" : undefined;
  return { actionSeq: seq, leadMs, discount, ...oddsAt(anticipates, { choice, habit, options, draw }) };
}

/** Records what a peer did. It is scored now if its decision has been made, and otherwise when that comes. */
export function reportPeerAction(store: Store, caller: AgentCaller, report: PeerActionReport) {
  const { id, run, peer, point, anticipates, decision = null } = report;
  const key = { agent: caller.name, run, id };
  const bodyDigest = hash("sha256", canonicalJson(report));
  return writeForRun(store, caller, run, async (request) => {
    const { tx, subject } = request;
    const sent = await tx.db.peerAction.findUnique({ where: { agent_run_id: key } });
    if (sent && sent.bodyDigest !== bodyDigest) throw idTaken("peer action", id);
    if (sent) return { id, seq: sent.seq, contest: sent.contestId, state: sent.state };

    const made = await decisionNamed(request, report);
    const contest = await contestFor(tx, { agent: caller.name, point, peer });
    // Whatever the reporter's clock says, the action came no later than its report.
    const madeAt = Math.min(report.at ?? tx.now, tx.now);
    const facts = { action: id, contest: contest.id, peer, point, decision: report.decision, madeAt };
    // An entry that is ahead of its run's first step has no `runId`, so its content could never be erased.
    const content = request.run && { anticipates };
    const { seq } = tx.append({ kind: "preemption.reported", ...subject, facts }, { content });

    const scored = typeof made === "object" ? made : undefined;
    const trial = scored && (await lateTrial(request, contest, scored, { seq, madeAt, anticipates }));
    const receipt = trial && (await recordTrial(tx, contest, trial, { ...subject, seq: scored.seq, step: scored.id }));
    const state = receipt ? (receipt.discount ?? "counted") : made ? "unjudged" : "pending";
    const data = { seq, ...key, bodyDigest, contestId: contest.id, anticipates, madeAt, decision, state };
    await tx.db.peerAction.createMany({ data });
    return { id, seq, contest: contest.id, state, receipt };
  });
}
