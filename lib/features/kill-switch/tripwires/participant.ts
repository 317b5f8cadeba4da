import { rosterView } from "@/lib/features/fleet/agents/roster";
import { markSeen } from "@/lib/features/kill-switch/instances/presence";
import type { Participant, Participation } from "@/lib/features/runs/participant";
import type { Tx } from "@/lib/ledger/transaction";
import { isRefusal } from "@/lib/rules/judging/tripwires";
import { touchTripwires } from "./trip";

const UNARMED: Participation = {};

const ARMED: Participation = {
  recorded({ tx, agent, step }, { leaf: { runId, seq, at }, judgement }) {
    // This may be the instance's first step, and a halt's receipt must wait for it all the same.
    markSeen(tx, agent.name, step.instance);
    const signs = { findings: judgement.findings, refused: isRefusal(judgement) };
    return touchTripwires(tx, agent, { runId, seq, at }, signs);
  },
};

export const watchTripwires: Participant = (_step, { policy }) => (policy.tripwires?.length ? ARMED : UNARMED);

/** A permit that never reported back has a finding, and no step. */
export async function countLapses(tx: Tx): Promise<void> {
  const roster = await tx.view(rosterView);
  const lapses = tx.appended.filter(({ kind }) => kind === "permit.lapsed");
  for (const { agent: name = "", runId, seq, at, findings } of lapses) {
    const agent = roster.get(name);
    if (agent && runId && findings) await touchTripwires(tx, agent, { runId, seq, at }, { findings });
  }
}
