import { unpack } from "@/lib/base/pool/packed";
import type { Participant, PendingStep, RecordedStep } from "@/lib/features/runs/participant";
import { quoteOf } from "@/lib/features/runs/quote";
import type { Tx } from "@/lib/ledger/transaction";
import { approval } from "@/lib/rules/checks/approval";
import type { Finding } from "@/lib/rules/checks/check";
import type { BallotState } from "@/lib/rules/checks/invariant-circumstances";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { quorumFor } from "@/lib/rules/quorum/electorate";
import { allows } from "@/lib/rules/vocabulary";
import { keepHeldStep } from "./held-step";
import { ruleOnHeldStep, ruleOnStep } from "./holds";
import { flagOfStep, gistOf, queueFlags } from "./queue-flags";
import { drawRun } from "./samples";

const NO_BALLOTS = { ballots: new Map<string, BallotState>() };

/** Only a decision that the run has already sent can have a ballot, so an ordinary step costs no query. */
function ballotsOf({ tx, step, agent, lineage, history }: PendingStep) {
  const decision = step.stage === "act" ? step.decision : step.stage === "decide" ? step.id : undefined;
  const earlier = decision === undefined ? undefined : history.step(decision);
  if (earlier?.tool === undefined) return NO_BALLOTS;
  if (allows(earlier.outcome) && !quorumFor(agent.policy, earlier.tool)) return NO_BALLOTS;
  const where = { runId: lineage[0].row.id, step: earlier.id, veto: { not: null } };
  return tx.db.review.findFirst({ where }).then((ballot) => {
    if (!ballot) return NO_BALLOTS;
    const state = { state: ballot.state as BallotState["state"], bypassCode: ballot.bypassCode ?? undefined };
    return { ballots: new Map([[earlier.id, state]]) };
  });
}

const waitsForPerson = ({ check, code }: Finding): boolean => !(check === approval.name && code === "quorum");

export const consultReviews: Participant = (_step, _agent, store, reading) => {
  async function putToPeople(tx: Tx, { leaf, judgement: { outcome, findings } }: RecordedStep): Promise<void> {
    const held = outcome === "hold" ? findings.filter(({ action }) => action === "hold") : [];
    if (held.length > 0) await keepHeldStep(store, tx, leaf, unpack(reading.whole));
    // A person who decides a hold sees all of its findings. Voters may all be agents, so a ballot's flags are queued.
    if (held.some(waitsForPerson)) return;
    const flagged = findings
      .filter(({ action }) => action === "flag")
      .map((finding) => ({ ...finding, gist: gistOf(quoteOf(reading, finding), finding) }));
    if (flagged.length > 0) await queueFlags(store, tx, leaf, flagged);
  }
  return {
    circumstances: ballotsOf,
    ruling: (pending, judge, latest) => (latest ? ruleOnHeldStep(pending, judge, latest) : ruleOnStep(pending, judge)),
    recorded({ tx, agent }, recorded) {
      drawRun(tx, recorded.leaf, agent.policy.sampleRate);
      return recorded.judgement.findings.length === 0 ? undefined : putToPeople(tx, recorded);
    },
    async answering({ tx, lineage }, { outcome, seq, findings: [first], review }) {
      if (outcome !== "flag" || !first) return undefined;
      return { review: (await flagOfStep(tx, lineage[0].row.id, seq, nameOfFinding(first))) ?? review };
    },
  };
};
