// The conversations of a backtest, as rules see them. A replayed run adds the calls that the draft lets it make. Any
// other run, such as an earlier turn or another agent's, adds those that it made.
import type { Db, Run } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import type { Roster } from "@/lib/features/fleet/agents/roster";
import { storedAncestorsOf } from "@/lib/features/runs/ancestors";
import { conversationKeysOf } from "@/lib/features/runs/conversation-keys";
import { loggedStep, textsInLedger, timeOfCall } from "@/lib/features/runs/logged-step";
import { withoutOtherTeams } from "@/lib/features/runs/other-teams";
import { historyKeysOf } from "@/lib/features/runs/shared-history";
import { decodeStep, type StepEntry } from "@/lib/features/runs/step-entry";
import { idsOfRunsAround, stepsOfTurnsAt, type Turn } from "@/lib/features/runs/store";
import { whereKind } from "@/lib/ledger/kinds";
import { brokenRules, celRulesOf, expressionOf } from "@/lib/rules/checks/broken-rules";
import type { Objection } from "@/lib/rules/checks/check";
import type { Policy } from "@/lib/rules/policy/schema";
import { CallLog, NO_PAST } from "@/lib/rules/run/call-log";
import type { Outcome } from "@/lib/rules/vocabulary";

const RUNS_PER_QUERY = 200;
/** A step may be 4 MiB. */
const STEPS_PER_PAGE = 50;

interface Conversation {
  /** It is let go after the last step of the last run that reads it. */
  log: CallLog | undefined;
  readers: number;
}

export class ReplayedRules {
  readonly #reads = new Map<number, { conversation: Conversation; turns: string[] }>();
  readonly #feeds = new Map<number, Conversation[]>();
  /** The positions of the steps of runs that are not replayed, latest first. */
  #others: number[] = [];

  private constructor(
    private readonly db: Db,
    private readonly roster: Roster,
  ) {}

  static async of(
    db: Db,
    roster: Roster,
    runs: Run[],
    draftOf: (agent: string) => Policy | undefined,
  ): Promise<ReplayedRules> {
    const rules = new ReplayedRules(db, roster);
    const byName = new Map<string, Conversation>();
    for (const run of runs) {
      const draft = draftOf(run.agent);
      if (!draft || !celRulesOf(draft).some((rule) => expressionOf(rule).looksBack)) continue;
      const lineage = [run, ...(await storedAncestorsOf(db, run))];
      const name = JSON.stringify(conversationKeysOf(lineage));
      const conversation = byName.get(name) ?? (await rules.#begin(lineage));
      byName.set(name, conversation);
      conversation.readers += 1;
      rules.#reads.set(run.id, { conversation, turns: lineage.flatMap(historyKeysOf) });
    }
    const replayed = new Set(runs.map(({ id }) => id));
    const others = [...rules.#feeds.keys()].filter((id) => !replayed.has(id));
    for (const batch of inBatchesOf(RUNS_PER_QUERY, others)) {
      const where = { runId: { in: batch }, stage: { in: ["observe", "decide", "act"] }, ...whereKind("step") };
      for (const { seq } of await db.entry.findMany({ where, select: { seq: true } })) rules.#others.push(seq);
    }
    rules.#others.sort((a, b) => b - a);
    return rules;
  }

  async #begin(lineage: Run[]): Promise<Conversation> {
    const conversation = { log: new CallLog(), readers: 0 };
    for (const id of await idsOfRunsAround(this.db, lineage))
      this.#feeds.set(id, [...(this.#feeds.get(id) ?? []), conversation]);
    return conversation;
  }

  /** Takes in what the runs that are not replayed had done before this position. */
  async catchUp(seq: number): Promise<void> {
    const due = this.#others.splice(this.#others.findLastIndex((other) => other >= seq) + 1).reverse();
    for (const page of inBatchesOf(STEPS_PER_PAGE, due)) {
      const positions = page.map((position) => ({ seq: position }));
      for (const row of await stepsOfTurnsAt(this.db, positions)) this.add(decodeStep(row), row);
    }
  }

  /** `outcome` is what the draft made of it. */
  add(entry: StepEntry, run: Turn, outcome: Outcome = entry.leaf.outcome): void {
    const conversations = this.#feeds.get(run.id);
    if (!conversations) return;
    const step = { ...loggedStep(entry.leaf, run, textsInLedger(entry)), outcome };
    for (const { log } of conversations) log?.add(step);
  }

  broken(entry: StepEntry, draft: Policy): Objection[] {
    const { stage, tool, agent, runId, at, facts } = entry.leaf;
    if (stage !== "decide" || tool === undefined || celRulesOf(draft, tool).length === 0) return [];
    const { conversation, turns = [] } = this.#reads.get(runId) ?? {};
    const past = conversation?.log?.pastOf(turns) ?? NO_PAST;
    // The model proxy's decision for the same call has met the rules already.
    if (facts?.repeats !== undefined && past.calls.some(({ link }) => link.seq === facts.repeats)) return [];
    const [{ args = {} }, tags] = [textsInLedger(entry), this.roster.get(agent)?.tags ?? []];
    const broken = brokenRules(
      draft,
      {
        tool,
        args,
        agent: { name: agent, tags },
        now: timeOfCall(entry.content?.step ?? {}, facts?.traced ?? facts?.replayed, at),
      },
      past,
    );
    return withoutOtherTeams(broken, conversation?.log, { tags }, this.roster);
  }

  /** After a run's last step. */
  end(runId: number): void {
    const conversation = this.#reads.get(runId)?.conversation;
    if (conversation && --conversation.readers === 0) conversation.log = undefined;
  }
}
