// Preemption that nobody reports: agents whose calls name the same resource are scored against each other.
import type { Contest } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { PendingStep } from "@/lib/features/runs/participant";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import { parseLeaf } from "@/lib/ledger/leaf";
import { defineStepIndex } from "@/lib/ledger/step-index";
import { resourcePoint } from "@/lib/rules/inversion/contest";
import { type InversionNote, noteOf } from "@/lib/rules/inversion/note";
import { isTeammate } from "@/lib/rules/inversion/provenance";
import { type Call, type Heat, heatOfFirst, Races } from "@/lib/rules/inversion/races";
import { allows } from "@/lib/rules/vocabulary";
import { contestOf, openContest, recordTrial, type Trial } from "./contests";
import { isOfSameTask } from "./origins";
import { MAX_ENTRIES_RECALLED } from "./outputs";
import { resourceCallsAfter } from "./store";

type Decided = Pick<Call, "agent" | "runId" | "seq" | "at"> & { tool?: string };

const callsOf = ({ agent, runId, seq, at, tool = "" }: Decided, { resources = [], thoughtMs }: InversionNote) =>
  resources.map(([argument, resource]): Call => {
    return { agent, point: resourcePoint(tool, argument), resource, runId, seq, at, thoughtMs };
  });

const recentRaces = defineStepIndex({
  create: () => new Races(),
  async catchUp(tx, races, readTo) {
    for (const row of await resourceCallsAfter(tx.db, Math.max(readTo, tx.nextSeq - MAX_ENTRIES_RECALLED))) {
      const decided = { tool: parseLeaf(row.leaf).tool, ...row };
      for (const call of callsOf(decided, noteOf({ notes: fromStored(row.notes) }))) races.add(call);
    }
  },
});

/** A decision that another agent made first. */
export interface Race {
  call: Call;
  ahead: Call;
  /** Of the agent against that peer, if it has been opened. */
  contest: Contest | undefined;
  trial: Trial;
}

const trialOf = (actionSeq: number, heat: Heat, resource = ""): Trial => ({
  track: "inferred",
  choice: resource,
  anticipates: heat.matched ? resource : "",
  actionSeq,
  ...heat,
});

/** Agents at work on one task pass a thing along, and do not race for it. */
export async function racesLost(pending: PendingStep, tool: string, note: InversionNote): Promise<Race[]> {
  const { tx, agent, lineage } = pending;
  const [races, lost] = [await recentRaces.read(tx), [] as Race[]];
  for (const call of callsOf(
    { agent: agent.name, runId: lineage[0].row.id, seq: tx.nextSeq, at: tx.now, tool },
    note,
  )) {
    for (const ahead of races.ahead(call)) {
      if (await isOfSameTask(pending, ahead.runId)) continue;
      const contest = await contestOf(tx.db, { agent: agent.name, point: call.point, peer: ahead.agent });
      lost.push({ call, ahead, contest, trial: trialOf(ahead.seq, races.heatOfSecond(ahead, call), call.resource) });
    }
  }
  return lost;
}

/** A contest opens when the peer is first just ahead. From then on, each race between the two counts in it. */
export async function recordRaces({ tx, agent }: PendingStep, lost: Race[], leaf: StepLeaf, note: InversionNote) {
  for (const { call, ahead, contest: known, trial } of lost) {
    const [{ point }, peer] = [call, ahead.agent];
    if (!isTeammate(agent.policy, peer)) {
      const contest = known ?? (trial.matched ? await openContest(tx, { agent: agent.name, point, peer }) : undefined);
      if (contest) await recordTrial(tx, contest, trial, leaf);
    }
    // The winner's run may have been erased, so its receipt does not name the resource.
    const opposite = await contestOf(tx.db, { agent: peer, point, peer: agent.name });
    const won = trialOf(leaf.seq, heatOfFirst(ahead, call));
    if (opposite) await recordTrial(tx, opposite, won, { seq: ahead.seq, runId: ahead.runId });
  }
  if (!allows(leaf.outcome)) return;
  const races = await recentRaces.read(tx);
  for (const call of callsOf(leaf, note)) races.add(call);
}
