// The answer of every route that gives JSON of our own. Handlers are typed by this table, OpenAPI shows it, and
// clients parse with it. Browsers load it, so it imports schemas only.

import { z } from "zod";
import { slackChannelSchema, slackChannelsSchema } from "@/lib/adapters/slack/answers";
import { counts, epochMs, failureSchema, isoTime, keyOf, seq, texts } from "@/lib/base/answer-fields";
import { alertSchema, deliverySchema, destinationSchema } from "@/lib/features/alerts/answers";
import { healthSchema } from "@/lib/features/answers";
import { madeTokenSchema, shownUpstreamSchema, versionSummarySchema, waysInSchema } from "@/lib/features/fleet/answers";
import { ROLES } from "@/lib/features/fleet/people/roles";
import { scoreboardSchema } from "@/lib/features/invariants/answers";
import * as drills from "@/lib/features/kill-switch/drills/answers";
import * as halts from "@/lib/features/kill-switch/halts/answers";
import { liveInstanceSchema, readinessSchema } from "@/lib/features/kill-switch/instances/answers";
import * as peers from "@/lib/features/peers/answers";
import { signedHeadSchema } from "@/lib/features/records/answers";
import { erasureAnswerSchema } from "@/lib/features/records/erasure/answers";
import * as reviews from "@/lib/features/reviews/answers";
import { BYPASS_REASONS } from "@/lib/features/reviews/bypass-codes";
import { listedRunSchema, stepAnswerSchema } from "@/lib/features/runs/answers";
import { preemptionSchema, verdictSchema } from "@/lib/ledger/answers";
import { backtestViewSchema, suggestionSchema } from "@/lib/offline/answers";
import { previewSchema, trafficSchema } from "@/lib/offline/writing/answers";
import {
  diffLineSchema,
  manifestSchema,
  policyFaultSchema,
  policyObject,
  policyOriginSchema,
  tallySchema,
} from "@/lib/rules/answers";
import { sourceSchema } from "@/lib/rules/step";

const nothing = z.object({});
const withId = z.object({ id: z.string() });
const withName = z.object({ name: z.string() });
const recorded = z.object({ seq });
const recordedWithId = withId.extend({ seq });
const expiring = withId.extend({ expiresAt: isoTime.nullable() });

const limits = {
  tags: texts.optional().describe("Present where the role holds only over agents that have one of these."),
  readsContent: z.boolean().optional().describe("Present, and false, where content is withheld."),
};

const batch = z.object({ answers: z.array(z.union([stepAnswerSchema, z.object({ problem: failureSchema })])) });

const version = z.object({ version: z.int().describe("0 stands for the time before the first save.") });
const policyInForce = version.extend({
  policy: policyObject,
  effective: policyObject,
  origins: z.array(policyOriginSchema),
});
const policies = z.object({
  policies: z.array(version.extend({ agent: z.string().optional(), tag: z.string().optional() })),
});
const policyVersions = z.object({ versions: z.array(versionSummarySchema) });
const policyVersion = version.extend({ policy: policyObject, against: z.int(), diff: z.array(diffLineSchema) });

const flag = z.object({
  key: z.string(),
  value: z.boolean(),
  reason: z.string(),
  variant: z.string(),
  metadata: z.object({ halt: z.string(), reason: z.string(), drill: z.boolean() }).partial(),
});

export const ANSWERS = {
  "POST /v1/steps": z.union([stepAnswerSchema, batch]),
  "POST /v1/runs/{run}/authors": z.object({
    conversation: z.string().nullish(),
    isWithheld: z.boolean().optional(),
    giver: z.object({ position: z.int(), seq, isLasting: z.boolean(), parentToken: z.string() }).optional(),
    sources: z.array(z.object({ position: z.int(), source: sourceSchema })),
  }),
  "POST /v1/runs/{run}/parent-token": z.object({ parentToken: z.string() }),
  "POST /v1/agents/{name}/runs/{run}/reopen": recorded,
  "GET /v1/runs": z.object({ runs: z.array(listedRunSchema), next: seq.nullable() }),

  "POST /v1/probes": recorded,
  "POST /v1/probes/{id}/ack": nothing,
  "GET /v1/instances": z.object({ readiness: readinessSchema, instances: z.array(liveInstanceSchema) }),
  "POST /v1/instances/{instance}/goodbye": nothing,
  "POST /v1/instances/{instance}/gaps": recorded,
  "POST /v1/agents/{name}/instances/{instance}/retire": recorded,

  "GET /v1/status": halts.fleetStatusSchema,
  "GET /v1/halt-preview": halts.previewSchema,
  "POST /v1/halts": recordedWithId,
  "GET /v1/halts": z.object({ rows: z.array(halts.listedHaltSchema), next: seq.nullable() }),
  "GET /v1/halts/{id}": halts.receiptSchema,
  "POST /v1/halts/{id}/ack": nothing,
  "POST /v1/halts/{id}/release": recordedWithId,
  "GET /v1/halted-runs": z.object({ groups: z.array(halts.haltedRunGroupSchema) }),
  "POST /v1/halted-runs/reopen": z.object({ reopened: z.int(), more: z.boolean() }),

  "POST /v1/drills": recordedWithId.extend({ haltId: z.string().optional() }),
  "GET /v1/drills": z.object({ drills: z.array(drills.drillSchema), next: seq.optional() }),
  "GET /v1/drills/{id}": drills.drillReportSchema,
  "POST /v1/drills/{id}/fire": recordedWithId.extend({ haltId: z.string() }),
  "POST /v1/drills/{id}/cancel": recordedWithId.extend({ state: verdictSchema.shape.state }),
  "POST /v1/drills/{id}/postpone": recordedWithId,
  "POST /v1/drills/{id}/skip": recordedWithId,
  "POST /v1/drills/{id}/notes": recordedWithId,
  "POST /v1/drills/{id}/sign-off": recordedWithId,
  "POST /v1/drill-schedules": withId.extend({ drillId: z.string().optional(), dueAt: epochMs }),
  "GET /v1/drill-schedules": z.object({ schedules: z.array(drills.listedScheduleSchema), calendarUrl: z.string() }),
  "POST /v1/drill-schedules/{id}/end": recordedWithId,

  "GET /v1/alerts": z.object({ alerts: z.array(alertSchema), next: z.string().optional() }),
  "POST /v1/alerts/{id}/resolve": recordedWithId,
  "GET /v1/deliveries": z.object({ deliveries: z.array(deliverySchema), next: z.int().optional() }),
  "GET /v1/destinations": z.object({ destinations: z.array(destinationSchema) }),
  "POST /v1/destinations": destinationSchema.extend({ secret: z.string().optional() }),
  "PATCH /v1/destinations/{id}": destinationSchema,
  "DELETE /v1/destinations/{id}": recordedWithId,
  "POST /v1/destinations/{id}/test": z.object({ delivered: z.boolean(), result: z.string() }),

  "GET /v1/reviews": z.object({
    reviews: z.array(reviews.reviewSummarySchema),
    next: z.string().optional(),
    holdsLeftOut: z.int(),
    open: counts("holds", "flags", "muted"),
  }),
  "POST /v1/reviews": withId,
  "PATCH /v1/reviews": reviews.bulkResultSchema,
  "GET /v1/reviews/{id}": reviews.reviewSchema.extend({ held: z.record(z.string(), z.unknown()).optional() }),
  "GET /v1/reviews/{id}/fields": z.object({ fields: z.array(reviews.heldFieldSchema).nullable() }),
  "POST /v1/reviews/{id}/halts": reviews.runsHaltedSchema,
  "POST /v1/reviews/{id}/decision": reviews.reviewChangeSchema,
  "PUT /v1/reviews/{id}/label": reviews.reviewChangeSchema,
  "POST /v1/reviews/{id}/reopen": reviews.reviewChangeSchema,
  "POST /v1/reviews/undo": reviews.bulkResultSchema,
  "PUT /v1/reviews/{id}/assignee": reviews.assignedSchema,
  "POST /v1/reviews/{id}/notes": recorded,
  "GET /v1/ballots": z.object({ ballots: z.array(reviews.reviewSchema.extend({ args: z.unknown() })) }),
  "POST /v1/reviews/{id}/votes": withId.extend({ state: z.string(), tally: tallySchema }),
  "POST /v1/reviews/{id}/override": withId.extend({
    state: z.string(),
    tag: z.string(),
    code: keyOf(BYPASS_REASONS),
    seq: seq.nullable(),
  }),
  "POST /v1/reviews/{id}/acknowledgement": withId.extend({ acknowledgedBy: z.string() }),
  "GET /v1/mutes": z.object({ mutes: z.array(reviews.shownMuteSchema) }),
  "POST /v1/mutes": withId.extend({ muted: z.int() }),
  "DELETE /v1/mutes/{id}": withId,
  "GET /v1/calibration": reviews.calibrationSchema,

  "GET /v1/agents/{name}/peers": z.object({ peers: z.array(peers.agentPeerSchema) }),
  "POST /v1/guard": manifestSchema,
  "POST /v1/peer-actions": recordedWithId.extend({
    contest: z.int(),
    state: z.string(),
    receipt: preemptionSchema.optional(),
  }),
  "POST /v1/draws": peers.drawAnswerSchema,
  "GET /v1/runs/{run}/draws/{id}": peers.drawAnswerSchema,
  "POST /v1/commitments": recordedWithId,
  "GET /v1/contests": z.object({ contests: z.array(peers.contestSchema) }),
  "GET /v1/contests/{id}": peers.contestSchema.extend({
    surface: peers.surfaceSchema,
    receipts: z.array(peers.contestReceiptSchema),
  }),
  "POST /v1/contests/{id}/dismiss": recorded,
  "GET /v1/agents/{name}/surfaces": z.object({ surfaces: z.array(peers.surfaceSchema) }),
  "POST /v1/agents/{name}/peers/{peer}/verification": recorded.extend({ finding: z.string(), expiresAt: epochMs }),
  "POST /v1/agents/{name}/peers/{peer}/verification/withdraw": recorded,
  "GET /v1/observations/{id}/trace": peers.traceSchema,

  "GET /v1/invariants": scoreboardSchema,
  "POST /v1/agents/{name}/invariant-probes": z.object({ recorded: z.int() }),

  "GET /v1/agents": z.object({ agents: z.array(withName.extend({ tags: z.array(z.string()) })) }),
  "POST /v1/agents": withName.extend({ key: z.string(), keyId: z.string() }),
  "PUT /v1/agents/{name}/tags": withName.extend({ tags: texts }),
  "POST /v1/agents/{name}/retire": withName,
  "POST /v1/agents/{name}/reinstate": withName,
  "POST /v1/agents/{name}/keys": expiring.extend({ key: z.string() }),
  "DELETE /v1/keys/{id}": withId,

  "GET /v1/policy": policyInForce,
  "PUT /v1/policy": version,
  "GET /v1/policy/versions": policyVersions,
  "GET /v1/policy/versions/{version}": policyVersion,
  "POST /v1/policy/rollback": version,
  "GET /v1/agents/{name}/policy": policyInForce,
  "PUT /v1/agents/{name}/policy": version,
  "GET /v1/agents/{name}/policy/versions": policyVersions,
  "GET /v1/agents/{name}/policy/versions/{version}": policyVersion,
  "POST /v1/agents/{name}/policy/rollback": version,
  "GET /v1/tags/{tag}/policy": policyInForce,
  "PUT /v1/tags/{tag}/policy": version,
  "GET /v1/tags/{tag}/policy/versions": policyVersions,
  "GET /v1/tags/{tag}/policy/versions/{version}": policyVersion,
  "POST /v1/tags/{tag}/policy/rollback": version,
  "GET /v1/policies": policies,
  "POST /v1/policies": policies,
  "POST /v1/policy/check": z.object({ faults: z.array(policyFaultSchema), policy: policyObject.optional() }),
  "GET /v1/agents/{name}/policy/suggestion": suggestionSchema,
  "GET /v1/policy/traffic": trafficSchema,
  "POST /v1/policy/preview": previewSchema,
  "POST /v1/backtests": withId,
  "GET /v1/backtests/{id}": backtestViewSchema,
  "POST /v1/backtests/{id}/cancel": backtestViewSchema,

  "GET /v1/ledger/checkpoint": signedHeadSchema,
  "GET /v1/ledger/consistency": z.object({ from: z.int(), to: z.int(), proof: texts }),
  "PUT /v1/ledger/checkpoint-webhook": z.object({ secret: z.string() }),
  "DELETE /v1/ledger/checkpoint-webhook": nothing,
  "PUT /v1/ledger/retention": z.object({ days: z.number().nullable() }),
  "POST /v1/agents/{name}/runs/{run}/erase": erasureAnswerSchema,

  "GET /v1/me": withName.extend({ kind: z.enum(["agent", "person"]), role: z.enum(ROLES).optional(), ...limits }),
  "POST /v1/invitations": expiring.extend({ path: z.string(), url: z.string() }),
  "DELETE /v1/invitations/{id}": withId,
  "GET /v1/people/{name}/made-tokens": z.object({ tokens: z.array(madeTokenSchema) }),
  "PATCH /v1/people/{name}": withName.extend({
    role: z.string(),
    ...limits,
    disabled: z.boolean(),
    endedTokens: z.array(madeTokenSchema.pick({ id: true, holder: true, role: true })),
  }),
  "POST /v1/people/{name}/password-link": expiring.extend({ path: z.string(), url: z.string() }),
  "POST /v1/tokens": expiring.extend({
    name: z.string(),
    isNewPerson: z.boolean(),
    role: z.enum(ROLES),
    ...limits,
    token: z.string(),
  }),
  "POST /v1/tokens/{id}/takeover": withId,
  "DELETE /v1/tokens/{id}": withId,
  "GET /auth/ways-in": waysInSchema,
  "POST /auth/sign-in": nothing,
  "POST /auth/join": nothing,
  "POST /auth/new-password": nothing,
  "POST /auth/password": nothing,
  "POST /auth/sign-out": nothing,
  "POST /auth/sso": z.object({ url: z.string() }),
  "POST /auth/sso/move": z.object({ url: z.string() }),
  "POST /auth/second-factor/secret": z.object({ secret: z.string(), uri: z.string() }),
  "PUT /auth/second-factor": z.object({ recoveryCodes: texts }),
  "POST /auth/second-factor/removal": nothing,
  "DELETE /v1/people/{name}/second-factor": nothing,

  "GET /v1/slack/channels": slackChannelsSchema,
  "POST /v1/slack/channels": slackChannelSchema,
  "DELETE /v1/slack/channels/{id}": recordedWithId,
  "POST /auth/slack-code": z.object({ code: z.string(), expiresAt: isoTime }),
  "DELETE /v1/people/{name}/slack": nothing,

  "GET /v1/upstreams": z.object({ upstreams: z.array(shownUpstreamSchema) }),
  "PUT /v1/upstreams/{name}": shownUpstreamSchema,
  "DELETE /v1/upstreams/{name}": shownUpstreamSchema.pick({ name: true, protocol: true }),
  "POST /v1/upstreams/{name}/test": z.object({ ok: z.boolean(), status: z.int().optional(), result: z.string() }),
  "POST /v1/mcp/tools": z.object({ withheld: z.array(withName.extend({ message: z.string() })) }),
  "POST /ofrep/v1/evaluate/flags/{key}": flag,
  "POST /ofrep/v1/evaluate/flags": z.object({ flags: z.array(flag) }),

  "GET /livez": z.object({ alive: z.boolean() }),
  "GET /healthz": healthSchema,
  "GET /v1/health/causes": z.object({ causes: z.record(z.string(), z.string()) }),
};

export type JsonRoute = keyof typeof ANSWERS;
export type Answer<Name extends JsonRoute> = z.output<(typeof ANSWERS)[Name]>;
