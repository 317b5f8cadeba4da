import { accountsOf, conversationJoined } from "@/lib/features/runs/accounts";
import type { Judge, PendingStep, Traced } from "@/lib/features/runs/participant";
import { quoteOf } from "@/lib/features/runs/quote";
import type { Circumstances } from "@/lib/rules/checks/check";
import { recordThenAct } from "@/lib/rules/invariants/permits";
import { type Judging, judgeStep, readsNoContent } from "@/lib/rules/judging/judge";
import type { Locus } from "@/lib/rules/text/passage";
import type { PreparedStep } from "./prepare-step";

/** A traced call never asked, so it would show nothing if it seemed to keep the rule of asking first. */
const judgingOf = ({ lacksContent }: Traced): Judging => ({
  afterTheFact: true,
  only: (check) => (lacksContent ? readsNoContent(check) : check.name !== recordThenAct.name),
});

/** Gathers what the checks need to know, and runs them. */
export const judgeOf =
  (pending: PendingStep, prepared: PreparedStep): Judge =>
  async (judging) => {
    const { tx, step, agent, lineage, history, cost } = pending;
    const circumstances: Circumstances = { ...pending.found };
    for (const participation of prepared.participations) {
      const known = participation.circumstances?.(pending);
      Object.assign(circumstances, known instanceof Promise ? await known : known);
    }
    const { cycles, extraCycles, reopenedSeq } = lineage[0].row;
    const [accounts, turnsBefore] = [accountsOf(pending), conversationJoined(pending)?.turns];
    const run = { history, cycles, extraCycles, reopenedSeq, accounts, turnsBefore };
    const quote = (locus: Locus) => quoteOf(prepared.reading, locus);
    return judgeStep(
      { step, agent: agent.name, policy: agent.policy, run, cost, now: tx.now, circumstances, quote },
      prepared.scans,
      pending.traced ? judgingOf(pending.traced) : judging,
    );
  };
