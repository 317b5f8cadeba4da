import type { Packed } from "@/lib/base/pool/packed";
import type { RegisteredAgent, Roster } from "@/lib/features/fleet/agents/roster";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { Circumstances } from "@/lib/rules/checks/check";
import type { PeerReading } from "@/lib/rules/inversion/circumstances";
import type { Quotes } from "@/lib/rules/judging/exceptions";
import type { Judgement, Judging } from "@/lib/rules/judging/judge";
import type { Account } from "@/lib/rules/run/account";
import type { Cost } from "@/lib/rules/run/cost";
import type { RunHistory } from "@/lib/rules/run/history";
import type { StepTexts } from "@/lib/rules/run/step-texts";
import type { StepHead } from "@/lib/rules/step-head";
import type { Reason } from "@/lib/rules/vocabulary";
import type { Drawing } from "./accounts";
import type { StepAnswer } from "./answers";
import type { StepLeaf } from "./step-entry";

/** What stops a step whatever it holds. */
export interface Stoppage {
  outcome: "halt";
  reason: Reason;
  message: string;
  /** What the ledger keeps, where that is not the message. */
  storedMessage?: string;
  /** Absent when a check halted the run. */
  halt?: StepAnswer["halt"];
}

/** The step is known from a trace. It has happened and nobody reads its answer, so it is neither permitted nor stopped. */
export interface Traced {
  lacksContent: boolean;
}

/** A step under the lock, with its run found. */
export interface PendingStep extends Drawing {
  tx: Tx;
  step: StepHead;
  agent: RegisteredAgent;
  roster: Roster;
  history: RunHistory;
  cost: Cost;
  stoppage: Stoppage | undefined;
  traced?: Traced;
  /** It came with a key that an admin made for a replay. */
  replayed?: true;
  /** What the step's prerequisites found, such as the rules that it breaks. */
  found: Circumstances;
}

export type Judge = (judging?: Judging) => Promise<Judgement>;

export interface Ruling {
  judgement: Judgement;
  review?: string;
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
  /**
   * Decides a step that nothing stops, in place of the checks alone. `latest` is the answer that a step which is sent
   * again has had; with no new ruling, that answer stands.
   */
  ruling?(pending: PendingStep, judge: Judge, latest?: StepAnswer): Promise<Ruling | undefined>;
  /** After the step's entry is appended, and its history holds it. */
  recorded?(pending: PendingStep, recorded: RecordedStep): void | Promise<void>;
  /** Gives the feature's own fields of the answer. With `isRepeat`, the step was sent again and is not recorded. */
  answering?(pending: PendingStep, ruled: Readonly<StepAnswer>, isRepeat: boolean): Promise<AnswerPart | undefined>;
}

type AnswerPart = Pick<StepAnswer, "review" | "interruptible">;

/** What features need of a step's text, which they never see. */
export interface StepReading {
  /** As canonical JSON, for a hold to keep. */
  whole: Packed<string>;
  /** Where `whole` is packed. Read them with `quoteOf`. */
  quotes: Quotes | undefined;
  peers: PeerReading;
  /** Where the agent has rules in CEL. */
  texts: StepTexts | undefined;
}

/** How a feature takes part in a step. It is called before the lock, which is the time for work that needs no state. */
export type Participant = (step: StepHead, agent: RegisteredAgent, store: Store, reading: StepReading) => Participation;
