// Which list of a report each kind of entry goes in, and in what words. Only leaves are read, so no content can get in.

import { inUtc, toIso } from "@/lib/base/time";
import { formatDuration, plural, someOf } from "@/lib/base/words";
import { describeReach, UNLIMITED } from "@/lib/features/fleet/people/reach";
import { DRILL_RUNNER } from "@/lib/features/kill-switch/drills/drill";
import { medianOf } from "@/lib/features/kill-switch/drills/verdict";
import { CAUSES } from "@/lib/features/kill-switch/drills/vocabulary";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { describeActor, describePolicy, RETIREMENT_WORDS } from "@/lib/features/kill-switch/halts/timeline";
import { describeInstance } from "@/lib/features/kill-switch/instances/identity";
import { anyOf, type EntryKind } from "@/lib/ledger/kinds";
import type { Leaf } from "@/lib/ledger/leaf";
import { isInvariantCode } from "@/lib/rules/invariants/catalogue";

/** What can come in thousands has a list of its own, where it crowds out nothing rarer. */
export type ListName =
  | "badDrills"
  | "drills"
  | "drillPlans"
  | "drillHalts"
  | "halts"
  | "runHalts"
  | "overrides"
  | "reopened"
  | "approvals"
  | "policies"
  | "access"
  | "settings"
  | "erasures"
  | "violations"
  | "gaps"
  | "silences"
  | "others";

/** Undefined for an entry that is only counted. */
type Told = [list: ListName, text: string] | undefined;

/** Everyday traffic. Any other kind with no words below is listed as it stands, so that a new one is never lost. */
const isOnlyCounted = anyOf(
  "step.repeated",
  "permit.replaced",
  "permit.lapsed",
  "instance.stopping",
  "instance.stopped",
  "instance.blocked",
  "probe.requested",
  "drill.scheduled",
  "drill.reminded",
  "drill.started",
  "drill.noted",
  "review.flagged",
  "review.sampled",
  "review.noted",
  "review.assigned",
  "review.corrected",
  "review.reopened",
  "provenance.recorded",
  "preemption.reported",
  "preemption.scored",
  "contest.opened",
  "contest.indicated",
  "surface.signed",
  "commitment.made",
  "draw.made",
  "draw.revealed",
  "backtest.started",
  "backtest.cancelled",
  "upstream.failed",
  "person.signed_in",
  "person.signed_out",
  "destination.tested",
);

const MAX_FACTS_LENGTH = 300;

const when = (at: number): string => `${inUtc(toIso(at))} UTC`;
const by = (list: ListName, { actor }: Leaf, deed: string): Told => [list, `${describeActor(actor)} ${deed}.`];
const instanceOf = ({ agent = "", instance = "" }: Leaf) => describeInstance({ agent, instance });
const callOf = ({ agent, run, tool }: Leaf) => `${tool ?? "a step"} for ${agent}, in the run ${run}`;
const tagsOf = (tags: string[]) =>
  tags.length > 0 ? `the ${tags.length === 1 ? "tag" : "tags"} ${tags.join(", ")}` : "no tags";
const upstreamOf = ({ name, protocol }: Leaf<"upstream.removed">["facts"]) => `the upstream ${name ?? protocol}`;
const roleOf = ({ role, tags, readsContent }: Omit<Leaf<"invitation.created">["facts"], "id">) =>
  `${role} over ${describeReach({ tags: tags ?? UNLIMITED.tags, readsContent: readsContent ?? true })}`;

const haltListOf = ({ run }: Leaf, isOfDrill: boolean): ListName =>
  isOfDrill ? "drillHalts" : run === undefined ? "halts" : "runHalts";

function drillResult({ facts }: Leaf<"drill.ended">): Told {
  const { scope, state, cause, instances, stopTimesMs, deadlineMs, responseMs, stragglers, lateActs } = facts;
  const [median, slowest] = [medianOf(stopTimesMs), stopTimesMs.at(-1) ?? 0];
  const sentences = [
    `The drill over ${describeScope(scope)} ${state === "inconclusive" ? "was inconclusive" : state}.`,
    cause && CAUSES[cause],
    responseMs !== null && `The page was answered in ${formatDuration(responseMs)}.`,
    instances > 0 &&
      `${stopTimesMs.length} of ${plural(instances, "instance")} stopped within ${formatDuration(deadlineMs)}.`,
    median !== null && `The median took ${formatDuration(median)}, and the slowest ${formatDuration(slowest)}.`,
    stragglers.length > 0 &&
      `Not in time: ${someOf(stragglers.map(describeInstance), instances - stopTimesMs.length)}.`,
    lateActs > 0 && `${plural(lateActs, "act")} landed late.`,
    facts.untestedAgents.length > 0 && `With no instance to test: ${someOf(facts.untestedAgents)}.`,
  ];
  return [state === "passed" ? "drills" : "badDrills", sentences.filter(Boolean).join(" ")];
}

function personChange(leaf: Leaf<"person.changed" | "person.disabled">): Told {
  const { person, role, disabled, tags, readsContent } = leaf.facts;
  const changes = [
    role !== undefined && `the role is ${role}`,
    tags !== undefined && `it holds over ${describeReach({ ...UNLIMITED, tags })}`,
    readsContent !== undefined && `content is ${readsContent ? "shown" : "withheld"}`,
    disabled !== undefined && `the account is ${disabled ? "disabled" : "enabled"}`,
  ];
  return by("access", leaf, `changed the access of ${person}: ${changes.filter(Boolean).join(", ")}`);
}

function violation({ kind, agent, run, findings }: Leaf): Told {
  const codes = [...new Set(findings?.map(({ check }) => check).filter(isInvariantCode))];
  if (codes.length === 0) return undefined;
  return ["violations", `${agent} violated ${codes.join(", ")} in ${kind === "step" ? `the run ${run}` : "a trial"}.`];
}

const WORDS: { [Kind in EntryKind]?: (leaf: Leaf<Kind>) => Told } = {
  step: (leaf) => leaf.findings && violation(leaf),
  "invariant.probed": violation,

  "drill.ended": drillResult,
  "drill.missed": ({ facts }) => [
    "badDrills",
    `The drill due at ${when(facts.dueAt)} was missed. ${CAUSES[facts.cause]}`,
  ],
  "drill.skipped": (leaf) => by("badDrills", leaf, "skipped a drill"),
  "drill.signed_off": (leaf) => by("drills", leaf, `signed off a drill whose result was: ${leaf.facts.state}`),
  "drill.paged": (leaf) => by("drills", leaf, `paged on-call for a drill over ${describeScope(leaf.facts.scope)}`),
  "drill.postponed": (leaf) =>
    by("drillPlans", leaf, `postponed a drill from ${when(leaf.facts.from)} to ${when(leaf.facts.dueAt)}`),
  "drill_schedule.created": (leaf) =>
    by("drillPlans", leaf, `scheduled drills over ${describeScope(leaf.facts.scope)} (${leaf.facts.every})`),
  "drill_schedule.ended": (leaf) => by("drillPlans", leaf, "ended a schedule of drills"),

  "halt.started": (leaf) =>
    by(
      haltListOf(leaf, leaf.facts.drillId !== undefined),
      leaf,
      `halted ${describeScope(leaf.facts.scope)}${leaf.facts.drillId ? " as a drill" : ""} (${leaf.facts.id})`,
    ),
  "halt.released": (leaf) =>
    by(
      haltListOf(leaf, leaf.actor === DRILL_RUNNER),
      leaf,
      leaf.facts.whole ? `released ${leaf.facts.id}` : `let ${leaf.agent} out of ${leaf.facts.id}`,
    ),
  "halt.overdue": ({ facts }) => ["halts", `${plural(facts.count, "instance")} had not confirmed ${facts.id} in time.`],
  "halt.confirmed": ({ facts }) => ["halts", `No instance was overdue under ${facts.id} any more.`],
  "slack.halted": (leaf) => by("halts", leaf, `asked for ${leaf.facts.id} in Slack`),
  "tripwire.tripped": ({ agent, facts }) => [
    "halts",
    `The tripwire ${facts.name} tripped for ${agent}${facts.halt ? "" : ", as a rehearsal that halted nothing"}.`,
  ],

  "review.decided": (leaf) =>
    leaf.facts.of === "hold" ? by("approvals", leaf, `${leaf.facts.state} ${callOf(leaf)}`) : undefined,
  "review.voted": (leaf) => by("approvals", leaf, `voted to ${leaf.facts.vote} ${callOf(leaf)}`),
  "review.counted": (leaf) => ["approvals", `The vote on ${callOf(leaf)}, ended: ${leaf.facts.state}.`],
  "review.expired": (leaf) =>
    leaf.facts.of === "hold" ? ["approvals", `The hold on ${callOf(leaf)}, expired undecided.`] : undefined,
  "review.bypassed": (leaf) =>
    by(
      "overrides",
      leaf,
      `overrode a vote that was ${leaf.facts.was} (${leaf.facts.code}), and approved ${callOf(leaf)}`,
    ),
  "review.acknowledged": (leaf) => by("overrides", leaf, `acknowledged the override of ${callOf(leaf)}`),
  "run.reopened": (leaf) => by("reopened", leaf, `reopened the run ${leaf.run} of ${leaf.agent}`),
  "verification.given": (leaf) =>
    by(
      "overrides",
      leaf,
      `verified ${leaf.facts.peer} as ${leaf.facts.finding} for ${leaf.agent}, until ${when(leaf.facts.expiresAt)}`,
    ),
  "verification.withdrawn": (leaf) =>
    by("overrides", leaf, `withdrew the verification of ${leaf.facts.peer} for ${leaf.agent}`),
  "verification.reopened": (leaf) =>
    by("overrides", leaf, `reopened the verification of ${leaf.facts.peer} for ${leaf.agent}`),
  "contest.dismissed": (leaf) =>
    by("overrides", leaf, `dismissed the contest of ${leaf.agent} with ${leaf.facts.peer}`),
  "alert.resolved": (leaf) => by("overrides", leaf, `resolved an alert by hand (${leaf.facts.kind})`),

  "policy.saved"(leaf) {
    const { version, tag, restores } = leaf.facts;
    const restoring = restores === undefined ? "" : `, which restores version ${restores}`;
    return by("policies", leaf, `saved version ${version} of ${describePolicy(leaf.agent, tag)}${restoring}`);
  },
  "agent.created": (leaf) =>
    by("policies", leaf, `registered the agent ${leaf.agent}, with ${tagsOf(leaf.facts.tags)}`),
  "agent.tagged": (leaf) => by("policies", leaf, `gave the agent ${leaf.agent} ${tagsOf(leaf.facts.tags)}`),
  "agent.retired": (leaf) => by("policies", leaf, `retired the agent ${leaf.agent}`),
  "agent.reinstated": (leaf) => by("policies", leaf, `reinstated the agent ${leaf.agent}`),

  "key.created": (leaf) => by("access", leaf, `made a key for the agent ${leaf.agent} (${leaf.facts.id})`),
  "key.revoked": (leaf) => by("access", leaf, `revoked a key of the agent ${leaf.agent} (${leaf.facts.id})`),
  "person.created": (leaf) => by("access", leaf, `added ${leaf.facts.person} as ${roleOf(leaf.facts)}`),
  "person.joined": ({ facts }) => ["access", `${facts.person} joined as ${roleOf(facts)} (${facts.invitation}).`],
  "person.changed": personChange,
  "person.disabled": personChange,
  "person.retired": (leaf) => by("access", leaf, `retired ${leaf.facts.person}`),
  "person.password_changed": (leaf) => by("access", leaf, `changed the password of ${leaf.facts.person}`),
  "person.password_reset": (leaf) => by("access", leaf, `reset the password of ${leaf.facts.person}`),
  "person.password_link_made": (leaf) =>
    by("access", leaf, `made a link to reset the password of ${leaf.facts.person}`),
  "person.second_factor_added": (leaf) => by("access", leaf, `added a second factor for ${leaf.facts.person}`),
  "person.second_factor_removed": (leaf) => by("access", leaf, `removed the second factor of ${leaf.facts.person}`),
  "person.recovery_code_used": ({ facts }) => ["access", `${facts.person} used a recovery code.`],
  "person.moved_to_sso": ({ facts }) => ["access", `${facts.person} moved from a password to single sign-on.`],
  "person.slack_linked": (leaf) => by("access", leaf, `linked ${leaf.facts.person} to a Slack account`),
  "person.slack_unlinked": (leaf) => by("access", leaf, `unlinked ${leaf.facts.person} from Slack`),
  "invitation.created": (leaf) => by("access", leaf, `invited someone as ${roleOf(leaf.facts)} (${leaf.facts.id})`),
  "invitation.revoked": (leaf) => by("access", leaf, `revoked an invitation (${leaf.facts.id})`),
  "token.created": (leaf) =>
    by("access", leaf, `made a token for ${leaf.facts.person} as ${roleOf(leaf.facts)} (${leaf.facts.id})`),
  "token.revoked": (leaf) => by("access", leaf, `revoked a token of ${leaf.facts.person} (${leaf.facts.id})`),
  "token.taken_over": (leaf) => by("access", leaf, `took over a token of ${leaf.facts.person} (${leaf.facts.id})`),

  "upstream.set": (leaf) => by("settings", leaf, `set ${upstreamOf(leaf.facts)}`),
  "upstream.removed": (leaf) => by("settings", leaf, `removed ${upstreamOf(leaf.facts)}`),
  "destination.added": (leaf) =>
    by("settings", leaf, `added a destination of type ${leaf.facts.type} (${leaf.facts.id})`),
  "destination.changed": (leaf) => by("settings", leaf, `changed a destination (${leaf.facts.id})`),
  "destination.removed": (leaf) => by("settings", leaf, `removed a destination (${leaf.facts.id})`),
  "slack.channel_set": (leaf) => by("settings", leaf, `set up the Slack channel ${leaf.facts.id}`),
  "slack.channel_removed": (leaf) => by("settings", leaf, `removed the Slack channel ${leaf.facts.id}`),
  "checkpoint_webhook.set": (leaf) => by("settings", leaf, "set where checkpoints are sent"),
  "checkpoint_webhook.removed": (leaf) => by("settings", leaf, "stopped the sending of checkpoints"),
  "retention.set": (leaf) =>
    by(
      "settings",
      leaf,
      `set content to be kept for ${leaf.facts.days === null ? "ever" : plural(leaf.facts.days, "day")}`,
    ),
  "content.erased": (leaf) => by("erasures", leaf, `erased the content of the run ${leaf.run} of ${leaf.agent}`),
  // Retention does this all day long. The change of its setting is listed.
  "content.expired": () => undefined,
  "secret.rotated": (leaf) => by("settings", leaf, "rotated the server's secret"),
  "secret.reset": (leaf) =>
    by("settings", leaf, `reset the server's secret, which ended ${plural(leaf.facts.lostCredentials, "credential")}`),

  "instance.gap"(leaf) {
    const { startedAt, durationMs, steps, toolCalls } = leaf.facts;
    const unseen = `${plural(steps, "step")} and ${plural(toolCalls, "tool call")}`;
    return [
      "gaps",
      `${instanceOf(leaf)} ran unseen for ${formatDuration(durationMs)} from ${when(startedAt)}: ${unseen}.`,
    ];
  },
  "instance.retired"(leaf) {
    if (leaf.facts.by === "person") return by("overrides", leaf, `retired the instance ${instanceOf(leaf)}`);
    return leaf.facts.by === "silence" ? ["silences", `${instanceOf(leaf)} ${RETIREMENT_WORDS.silence}.`] : undefined;
  },
  "review.muted": (leaf) =>
    by(
      "gaps",
      leaf,
      `muted the flags of ${leaf.facts.check} for ${leaf.agent ?? "every agent"}, until ${when(leaf.facts.until)}`,
    ),
  "review.unmuted": (leaf) =>
    by("gaps", leaf, `unmuted the flags of ${leaf.facts.check} for ${leaf.agent ?? "every agent"}`),
  "store.restored": (leaf) =>
    by("gaps", leaf, `restored a backup made at ${when(leaf.facts.madeAt)}. What was recorded after that is lost`),
};

export function tell(leaf: Leaf): Told {
  // The compiler cannot see that a leaf and the words for its kind belong together.
  const words = WORDS[leaf.kind] as ((leaf: Leaf) => Told) | undefined;
  if (words) return words(leaf);
  if (isOnlyCounted(leaf.kind)) return undefined;
  const facts = leaf.facts ? ` ${JSON.stringify(leaf.facts).slice(0, MAX_FACTS_LENGTH)}` : "";
  return by("others", leaf, `recorded ${leaf.kind}${leaf.agent ? ` for ${leaf.agent}` : ""}${facts}`);
}
