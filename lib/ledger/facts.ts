// Every kind of entry, and what it records in its leaf's `facts`. A leaf is never rewritten, so nothing here may be
// removed or renamed, and a fact that is added later is optional. A leaf is never erased either, so free text and
// anything private belong in the entry's content.

import type { z } from "zod";
import type { Manifest, Signature, Tally } from "@/lib/rules/answers";
import type { PeerFinding } from "@/lib/rules/inversion/circumstances";
import type { Track } from "@/lib/rules/inversion/contest";
import type { Hit } from "@/lib/rules/judging/tripwires";
import type { Tripwire } from "@/lib/rules/policy/tripwire-settings";
import type { Cost } from "@/lib/rules/run/cost";
import type { SourceKind } from "@/lib/rules/vocabulary";
import type * as shown from "./answers";

export interface Facts {
  step: StepFacts | undefined;
  /** An SDK has told of what the model proxy recorded at `seq`. Its `step` stands for the proxy's, `of`, from now on. */
  "step.repeated": { of: string; seq: number; startId?: string };
  /** The permit of the proxy's `step` has ended, because an SDK asked for the same call on terms of its own. */
  "permit.replaced": undefined;
  "permit.lapsed": undefined;
  "run.reopened": { haltSeq: number | null; haltReason: string | null; extraCycles?: number };

  /** `covered` is for a halt that was in force before it could be recorded: the agents that had its tag then. */
  "halt.started": Id & { scope: Scope; drillId?: string; requestedAt: number; covered?: string[] };
  "halt.released": Id & { whole: boolean };
  "halt.overdue": Id & { count: number };
  "halt.confirmed": Id & { count: number };
  /** The tripwire as it stood, and the runs that tripped it. A rehearsal has no `halt`. */
  "tripwire.tripped": Omit<Tripwire, "action"> & { halt?: string; hits: Hit[] } & TagPolicies;
  "instance.stopping": Heard;
  "instance.stopped": Heard & { ended?: "exited" | "killed"; frozen?: true; descendants?: "all" | "found" };
  "instance.blocked": Heard;
  "instance.retired": { by: string };
  "instance.gap": { startedAt: number; durationMs: number; steps: number; toolCalls: number };
  "probe.requested": undefined;

  "drill_schedule.created": Id &
    DrillPlan & { firstAt: string; timeZone: string; every: string; remindMinutesBefore: number[] };
  "drill_schedule.ended": Id;
  "drill.scheduled": Id & DrillPlan & { scheduleId: string; dueAt: number };
  "drill.reminded": Id & { dueAt: number };
  "drill.postponed": Id & { from: number; dueAt: number };
  "drill.skipped": Id;
  "drill.missed": Id & { cause: DrillCause; dueAt: number };
  "drill.paged": Id & { scope: Scope; respondWithinMs: number };
  "drill.started": Id & { haltId: string; scope: Scope; deadlineMs: number; responseMs: number | null };
  "drill.ended": Id & VerdictFacts & { haltId: string | null; scope: Scope };
  "drill.noted": Id;
  "drill.signed_off": Id & { state: string };

  "review.flagged": OfReview & { seq: number; check?: string };
  "review.sampled": OfReview;
  "review.noted": OfReview;
  "review.assigned": OfReview & { assignee: string | null; was?: string };
  "review.voted": OfReview & { vote: string; provider?: string };
  "review.decided": Closing & { was?: string };
  "review.corrected": Closing & { was?: string };
  "review.reopened": OfReview & { was: string };
  "review.counted": Closing & Tally & { timeIsUp: boolean };
  "review.expired": Closing & { cause?: "restore" | "watch" | "secret"; askAgain?: true };
  "review.bypassed": Closing & Tally & { tag: string; code: string; was: string };
  "review.acknowledged": OfReview;
  "review.muted": Id & { check: string; code?: string; until: number };
  "review.unmuted": Id & { check: string };

  "provenance.recorded": ProvenanceFacts;
  "preemption.reported": OfContest & { action: string; decision?: string; madeAt: number };
  "preemption.scored": PreemptionFacts;
  "contest.opened": { peer: string; point: string };
  "contest.indicated": OfContest & { track: Track; indicators: number; receiptSeq: number };
  "contest.dismissed": OfContest & { indicators: number; earlierDismissalSeq?: number };
  "surface.signed": OfContest & Signature;
  "verification.given": { peer: string; finding: PeerFinding; expiresAt: number };
  "verification.reopened": { peer: string; evidenceSeq: number };
  "verification.withdrawn": { peer: string };
  "commitment.made": { commitment: string; digest: string };
  "draw.made": DrawFacts;
  "draw.revealed": { draw: string; drawSeq: number; seed: string };
  /** The result of one trial. */
  "invariant.probed": { exercised: string };

  "agent.created": { tags: string[] };
  "agent.tagged": { tags: string[] };
  "agent.retired": undefined;
  "agent.reinstated": undefined;
  "key.created": Id & { expiresAt: number | null; purpose?: "replay" };
  "key.revoked": Id;
  /** `team` is the tags of the admin who saved it, if their role was limited. */
  "policy.saved": { version: number; restores?: number; tag?: string; team?: string[] };
  "backtest.started": { backtest: string; days: number; maxRuns: number; tag?: string };
  "backtest.cancelled": { backtest: string; tag?: string };
  /** Where there is no `name`, it was the protocol. */
  "upstream.set": OfUpstream & {
    provider: string;
    keyChanged: boolean;
    addressChanged?: boolean;
    models?: string[];
    tags?: string[];
  };
  "upstream.removed": OfUpstream;
  /** `status` is that of the upstream's own answer. */
  "upstream.failed": OfUpstream & { code: string; status?: number };

  "person.created": Person & Limits & { role: string };
  "person.joined": Person & Limits & { role: string; invitation: string };
  "person.changed": PersonChange;
  "person.disabled": PersonChange;
  "person.retired": Person;
  "person.password_changed": Person;
  "person.password_reset": Person;
  /** The link is revoked as an invitation with this `id`. */
  "person.password_link_made": Id & Person;
  "person.second_factor_added": Person;
  "person.second_factor_removed": Person;
  "person.recovery_code_used": Person & { left: number };
  /** Single sign-on has taken the place of their password. */
  "person.moved_to_sso": Person;
  /** `account` is the id of a Slack workspace and that of its user. */
  "person.slack_linked": Person & { account: string };
  "person.slack_unlinked": Person;
  /** With no facts, it was by a password. */
  "person.signed_in": { by: "sso" } | undefined;
  "person.signed_out": undefined;
  "invitation.created": Id & Limits & { role: string };
  "invitation.revoked": Id;
  "token.created": Id & Person & Limits & { role: string; expiresAt: number | null };
  /** `endedWith` is the person who had made the token, and whose leaving ended it. */
  "token.revoked": Id & Person & { endedWith?: string };
  "token.taken_over": Id & Person;

  "alert.resolved": Id & { kind: string; raisedSeq: number };
  /** A feed has a `format`, and sends the entries that come after the position `after`. */
  "destination.added": Id & { type: string; tags: string[]; minSeverity: string } & Partial<FeedFacts>;
  "destination.changed": Id & { tags?: string[]; minSeverity?: string; headersChanged?: true };
  "destination.tested": Id;
  "destination.removed": Id & { sentUpTo?: number };
  "slack.channel_set": Id & { tags: string[]; holds: boolean; flagChecks: string[] };
  "slack.channel_removed": Id;
  /** The halt with this id was asked for in Slack. */
  "slack.halted": Id;

  /** On request: the content of every earlier entry of one run. `partOf` is the first entry of the same erasure. */
  "content.erased": { erased: number; partOf?: number };
  /** By age: the content of every run's entries up to the position `upTo`. */
  "content.expired": { upTo: number; days: number; erased: number };
  "retention.set": { days: number | null };
  /** Only version 0.1.0 recorded the `host`, which every viewer could then read. */
  "checkpoint_webhook.set": { everyMinutes: number; host?: string };
  "checkpoint_webhook.removed": undefined;
  "secret.rotated": undefined;
  "secret.reset": { lostCredentials: number };
  "store.restored": { madeAt: number };
  /** The first entry of the demo's store, where no later change can hide it. */
  "store.simulated": undefined;
}

type Id = { id: string };
type OfUpstream = { name?: string; protocol: string };
type FeedFacts = { format: string; withContent: boolean; after: number };
type Person = { person: string };
/** Absent where the role is not limited. A token has its holder's limits as well. */
type Limits = { tags?: string[]; readsContent?: boolean };
/** Names only what was set. Null `tags` are the whole fleet. */
type PersonChange = Person & { role?: string; disabled?: boolean; tags?: string[] | null; readsContent?: boolean };
type Heard = { halt: string; heardAt: number };
type OfContest = { contest: number; peer: string; point: string };
export type OfReview = Id & { of: string };
/** `waitedMs` is absent when the review had been closed before. */
export type Closing = OfReview & { state: string; label?: string; check?: string; waitedMs?: number };

/** The versions of the agent's tags' policies, beside the leaf's `policy`. */
type TagPolicies = { tagPolicies?: Record<string, number> };

export type StepFacts = TagPolicies & {
  /** Present when the agent was only watched. */
  watched?: true;
  /** It is known from a trace. Nobody was given its outcome, so a decision is no permit. */
  traced?: true;
  /** It came with a key that an admin made for a replay. */
  replayed?: true;
  /** On a child run's first step. */
  parentRunId?: number;
  /** On the first step of a later turn: the id of its conversation's first run. */
  conversationId?: number;
  source?: SourceKind;
  peer?: string;
  /** The guard's. */
  verdict?: Manifest["verdict"];
  estimate?: Cost;
  /** The leaf's `usage` is an estimate, since the provider did not report it. */
  usageEstimated?: true;
  decision?: string;
  ok?: boolean;
  /** The act only closes a permit whose result never came. */
  mayHaveRun?: boolean;
  provider?: string;
  model?: string;
  /** The halt that covered the step. On an `act`, this makes it a late one. */
  halt?: string;
  review?: string;
  /** The checks that the step put to the test, with spaces between. */
  exercised?: string;
  /** On a permit: the one start of the tool that it is for. */
  startId?: string;
  /** The position of the `hold` that this entry answers. */
  resumes?: number;
  /** The position of the step by which the model proxy, or an SDK beside it, told of the same. Only the excess is charged. */
  repeats?: number;
  /** Present when the content has answers to rules in plain words: what they cost. No budget is charged for it. */
  asked?: Cost;
};

type Scope =
  | { kind: "fleet" }
  | { kind: "tag"; tag: string }
  | { kind: "agent"; agent: string }
  | { kind: "run"; agent: string; run: string };

type DrillPlan = { scope: Scope; deadlineMs: number; mode: string; respondWithinMs: number };

export type DrillCause = z.infer<typeof shown.drillCauseSchema>;
export type Tested = z.infer<typeof shown.testedSchema>;
export type VerdictFacts = z.infer<typeof shown.verdictSchema>;
export type ProvenanceFacts = z.infer<typeof shown.provenanceSchema>;
export type PreemptionFacts = z.infer<typeof shown.preemptionSchema>;
export type Discount = NonNullable<PreemptionFacts["discount"]>;

type DrawFacts = {
  draw: string;
  point: string;
  entropyBits: number;
  /** The position of the draw that published this one's `seedHash`. */
  previous?: number;
  seedHash: string;
  nextSeedHash: string;
  /** In place of content, for a draw made before its run's first step. */
  termsDigest?: string;
};
