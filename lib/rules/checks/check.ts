import type { z } from "zod";
import type { Json, JsonObject } from "@/lib/base/json";
import type { Explanation, findingSchema } from "../answers";
import type { InversionCircumstances } from "../inversion/circumstances";
import type { GuardReading } from "../inversion/reading";
import type { Policy } from "../policy/schema";
import type { Budget } from "../policy/stage-settings";
import type { Account } from "../run/account";
import type { Cost } from "../run/cost";
import type { RunHistory } from "../run/history";
import type { StepAt } from "../step";
import type { StepHead } from "../step-head";
import type { Locus } from "../text/passage";
import type { StepText } from "../text/step-text";
import type { Action, Reason, Stage } from "../vocabulary";
import type { StageCircumstances } from "./circumstances";
import type { EarlierDeeds, InvariantCircumstances } from "./invariant-circumstances";
import type { ModelAnswer } from "./model-answer";

/** What is known from outside the run. Offline, much of it is absent, and a check then does without. */
export type Circumstances = Partial<
  StageCircumstances & InversionCircumstances & InvariantCircumstances & RuleCircumstances
>;

interface RuleCircumstances {
  /** The rules in CEL read the whole conversation, so they are worked out before the checks run. */
  brokenRules: Objection[];
  /** To the rules in plain words, from before the lock or from the ledger. */
  modelAnswers: ModelAnswer[];
}

export interface RunView {
  history: RunHistory;
  /** Before this step. */
  cycles: number;
  extraCycles: number;
  /** Where a person last reopened the run. Checks that count repeats start again from there. */
  reopenedSeq: number | null;
  /** The run's own, then each ancestor's, then those of their conversations, which name no run. */
  accounts: { run?: string; account: Account; budget: Budget | undefined }[];
  /** On the first step of a later turn: how many turns its conversation has had. */
  turnsBefore?: number;
}

/** All that a verdict rests on. */
export interface Case<At extends Stage = Stage> {
  step: StepHead<At>;
  agent: string;
  policy: Policy;
  run: RunView;
  /** A `decide`'s estimate, or what any other step used. */
  cost: Cost;
  now: number;
  circumstances: Circumstances;
  /** The text that a finding marks. */
  quote(locus: Locus): string | undefined;
  /** Of an observation or a tool's result. */
  bytesRead: number;
  guard: GuardReading | undefined;
}

/** A run as its earlier steps left it. */
export interface RunSoFar {
  history: RunHistory;
  /** Undefined when the step's fields were not stored or have been erased. */
  earlierStep(id: string): JsonObject | undefined;
  /** Of the other turns of its conversation, where they have been read. */
  earlierDeeds?: EarlierDeeds;
}

export interface Answer extends RunSoFar {
  step: StepAt<"respond">;
  text: StepText;
  policy: Policy;
}

export const isAt = <At extends Stage>(facts: Case, stage: At): facts is Case<At> => facts.step.stage === stage;

export type Objection = Locus & {
  /** What is wrong and what to do about it. It is stored, so it never quotes a secret or personal data. */
  message: string;
  /** A stable name for the kind of fault. It goes in the leaf, so it never holds content. */
  code?: string;
  peer?: string;
  /** Replaces the check's default action. The policy's choice still wins. */
  action?: Action;
  /** No policy can make this objection graver. */
  atMost?: Action;
  /** It applies in `watch` mode too. */
  evenWhenWatched?: boolean;
  reason?: Reason;
  explanation?: Explanation;
};

export type Finding = z.infer<typeof findingSchema>;

/** What a backtest must know, since the ledger keeps less than the check saw. Where it cannot run, its findings stand in. */
export interface InBacktests {
  /**
   * By default a check runs on content that is kept, masked or not. `unread`: it runs without. `findsMasked`: it finds
   * the very text that is masked. `misledByMasks`: it does not run on masked content.
   */
  content?: "unread" | "findsMasked" | "misledByMasks";
  /** For a check that rests on more than the run, such as votes or other agents' moves. */
  outside?: {
    /** What it reads of the policy. While that stays the same, so does what it finds. */
    settings(policy: Policy): unknown;
    /** Under other settings: whether a finding rests on what only the live server knew. */
    stands(finding: Finding): boolean;
  };
  /** For a check that counts a parent run too: what it reads of the policy. The parent may be outside the backtest. */
  sharedWithParent?(policy: Policy): unknown;
  /** What a finding's code comes to under another policy. */
  reweigh?(code: string, policy: Policy): Objection;
}

/** A pure rule: no I/O, no clock, no randomness. */
export interface Check<At extends Stage = Stage, Scan = unknown> {
  name: string;
  /** One sentence, for screens. */
  summary: string;
  stages: readonly At[];
  /** Unless the policy or an objection says otherwise. */
  action: Action;
  /** By default, the one that goes with the stage. */
  reason?: Reason;
  /** No policy can make it milder than this. */
  weakest?: Action;
  /** It is judged afresh when an approved step is sent again. */
  outlastsApproval?: boolean;
  /** In place of the usual limit on what it may find in one step. */
  maxFindings?: number;
  backtest?: InBacktests;
  /** All work on the step's text, done before the ledger's lock is taken. It gives plain data. Where the policy has an
   * `outputSchema`, an act that names only its decision is given that one's tool. */
  scan?(step: StepAt<At>, policy: Policy, text: StepText, toolOfDecision?: string): Scan;
  /** Compares what a response says with its run, also before the lock. Undefined if that put the rule to no test. */
  judgeAnswer?(answer: Answer): Objection[] | undefined;
  /** Runs under the lock. */
  judge?(facts: Case<At>, scan: Scan): Objection[];
  /** Whether the step put the rule to the test, so that no objection means that it held. The leaf records it. */
  exercises?(facts: Case<At>, scan: Scan): boolean;
  /** What later steps need to know of this one: digests and counts, never content. Taken even when the check is off. */
  note?(facts: Case<At>, scan: Scan): Json | undefined;
}

/** Narrows `step` to the stages that the check lists. */
export const defineCheck = <At extends Stage, Scan = undefined>(check: Check<At, Scan>): Check =>
  check as unknown as Check;
