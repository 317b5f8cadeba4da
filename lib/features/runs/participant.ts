import type { RegisteredAgent, Roster } from "@/lib/features/fleet/agents/roster";
import type { HaltInForce } from "@/lib/features/kill-switch/halts/in-force";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { Account } from "@/lib/rules/account";
import type { Circumstances } from "@/lib/rules/check";
import type { Cost } from "@/lib/rules/cost";
import type { RunHistory } from "@/lib/rules/history";
import type { Judgement } from "@/lib/rules/judge";
import type { Step } from "@/lib/rules/step";
import type { SharedAccount } from "./accounts";
import type { Lineage } from "./lineage";
import type { StepAnswer, StepLeaf } from "./step-entry";

/** A step under the lock, with its run found. */
export interface PendingStep {
  tx: Tx;
  step: Step;
  agent: RegisteredAgent;
  roster: Roster;
  lineage: Lineage;
  /** Those that the run or its ancestors are turns of. */
  conversations: SharedAccount[];
  history: RunHistory;
  cost: Cost;
  halt: HaltInForce | undefined;
}

export interface RecordedStep {
  leaf: StepLeaf;
  judgement: Judgement;
  /** What it added to its run's account. */
  charge: Account;
}

/** None of these may throw a `Problem`: by then the step has changed state that its group shares. */
export interface Participation {
  /** Before the checks run. It must not append, since a new run's id is the next position. */
  circumstances?(pending: PendingStep): Circumstances | Promise<Circumstances>;
  /** After the step's entry is appended, and its history holds it. */
  recorded?(pending: PendingStep, recorded: RecordedStep): void | Promise<void>;
  /** For every answer, also to a step that was sent again and so is not recorded. */
  answered?(pending: PendingStep, answer: StepAnswer): void | Promise<void>;
}

/** How a feature takes part in a step. It is called before the lock, which is the time for work that needs no state. */
export type Participant = (step: Step, agent: RegisteredAgent, store: Store) => Participation;
