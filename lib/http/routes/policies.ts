import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { positionField } from "@/lib/base/paging";
import { invalid, notFound } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { requireAgent, requireContent, requireFleet, requireTag } from "@/lib/features/fleet/people/guards";
import { reachesAgent, reachesTag } from "@/lib/features/fleet/people/reach";
import type { policyPath } from "@/lib/features/fleet/policies/paths";
import { glanceAt, listPolicies, listVersions, versionWithDiff } from "@/lib/features/fleet/policies/queries";
import {
  checkPolicy,
  editsSchema,
  rollBackPolicy,
  rollbackSchema,
  savePolicies,
  savePolicy,
} from "@/lib/features/fleet/policies/save-policy";
import { calibrationFilterSchema, readCalibration } from "@/lib/features/reviews/calibration";
import { cancelBacktest } from "@/lib/offline/backtests/cancel-backtest";
import { readBacktest } from "@/lib/offline/backtests/queries";
import { backtestSchema, draftSchema, readDraft, startBacktest } from "@/lib/offline/backtests/start-backtest";
import policyReads from "@/lib/pipeline/policy-reads.worker";
import { noteField, plainNameField } from "@/lib/rules/fields";
import { namesOf, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import { route } from "../route";
import studies from "../studies.worker";

const versionText = z.coerce.number().pipe(z.int().min(0));
const owner = z.object({ name: z.string().optional(), tag: plainNameField.optional() });
const ownerIn = ({ name, tag }: z.infer<typeof owner>) => ownerOf({ agent: name, tag });

type Asking = { core: Core; caller: PersonCaller };

async function requireOwn({ core, caller }: Asking, { agent, tag }: Partial<PolicyOwner>): Promise<void> {
  if (agent) requireAgent(caller, await core.writer.view(rosterView), agent);
  else if (tag) requireTag(caller, tag);
  else requireFleet(caller);
}

type OfOwner = Asking & { params: z.infer<typeof owner> };
const mayEdit = (call: OfOwner) => requireOwn(call, ownerIn(call.params));
/** Everybody works under the fleet's policy. */
const mayRead = (call: OfOwner) => (call.params.name ?? call.params.tag) && mayEdit(call);

async function requireOwnBacktest({ core, caller, params: { id } }: Asking & { params: { id: string } }) {
  const { agent, tag = "" } = await readBacktest(core.db, id, core.now());
  const subject = agent && (await core.writer.view(rosterView)).get(agent);
  if (!(subject ? reachesAgent(caller, subject) : reachesTag(caller, tag))) throw notFound("backtest", id);
  // Its report quotes findings.
  requireContent(caller);
}

function baseVersionOf({ headers }: IncomingMessage): number | undefined {
  const tag = headers["if-match"];
  if (tag === undefined || tag === "*") return undefined;
  const digits = /^(?:W\/)?"?(\d{1,15})"?$/.exec(tag)?.[1];
  if (digits === undefined) throw invalid("If-Match", 'must be the version that the edit began from, such as "3"');
  return Number(digits);
}

/** The fleet's policy, each tag's and each agent's have the same routes. */
function versionRoutes(base: ReturnType<typeof policyPath>, whose: string) {
  return [
    route(`GET ${base}`, {
      access: "viewer",
      limited: mayRead,
      summary: `Read ${whose} policy, as written and as it applies, with the layer of each value.`,
      params: owner,
      async handle({ core, params, response }) {
        const { version, isSmall } = await glanceAt(core.db, ownerIn(params));
        // After a save in between, the tag is older than the answer, and an edit that gives it is refused as stale.
        response.setHeader("etag", `"${version}"`);
        const read = policyReads.of("inForce", ownerIn(params));
        return isSmall ? read.inPlace(core) : read;
      },
    }),
    route(`PUT ${base}`, {
      access: "admin",
      limited: mayEdit,
      summary: `Save a new version of ${whose} policy. With If-Match, an edit of a stale version is refused.`,
      params: owner,
      query: z.object({ note: noteField.optional() }),
      body: z.unknown(),
      handle: ({ core, caller, params, query, body, request }) =>
        savePolicy(core, caller, { ...ownerIn(params), policy: body, baseVersion: baseVersionOf(request) }, query.note),
    }),
    route(`GET ${base}/versions`, {
      access: "viewer",
      limited: mayRead,
      summary: `List the versions of ${whose} policy, newest first.`,
      params: owner,
      query: z.object({ before: versionText.optional() }),
      handle: async ({ core, params, query }) => ({
        versions: await listVersions(core.db, ownerIn(params), query.before),
      }),
    }),
    route(`GET ${base}/versions/{version}`, {
      access: "viewer",
      limited: mayRead,
      summary: `Read a version of ${whose} policy, with what it changed.`,
      params: owner.extend({ version: versionText }),
      query: z.object({ against: versionText.optional() }),
      handle: ({ core, params, query }) => versionWithDiff(core.db, ownerIn(params), params.version, query.against),
    }),
    route(`POST ${base}/rollback`, {
      access: "admin",
      limited: mayEdit,
      summary: `Save an earlier version of ${whose} policy as the newest.`,
      params: owner,
      body: rollbackSchema,
      handle: ({ core, caller, params, body }) => rollBackPolicy(core, caller, ownerIn(params), body),
    }),
  ];
}

export const policyRoutes = [
  ...versionRoutes("/v1/policy", "the fleet's"),
  ...versionRoutes("/v1/tags/{tag}/policy", "a tag's"),
  ...versionRoutes("/v1/agents/{name}/policy", "an agent's"),
  route("GET /v1/policies", {
    access: "viewer",
    limited: "by handler",
    summary: "The tags and agents that have a policy of their own.",
    handle: async ({ core, caller }) => ({
      policies: (await listPolicies(core.db, caller)).map((policy) => ({ ...policy, ...namesOf(policy) })),
    }),
  }),
  route("POST /v1/policies", {
    access: "admin",
    limited: (call) => Promise.all(call.body.policies.map((edit) => requireOwn(call, edit))),
    summary: "Save new versions of several policies together, or none of them.",
    body: editsSchema,
    handle: ({ core, caller, body: { policies, ...options } }) => savePolicies(core, caller, policies, options),
  }),
  route("POST /v1/policy/check", {
    access: "viewer",
    limited: "by handler",
    summary: "Validate a policy written as JSON or YAML, and save nothing.",
    body: z.object({ text: z.string() }),
    async handle({ core, caller, body }) {
      const validation = await checkPolicy(core, caller.actor, body);
      return validation.faults ? { faults: validation.faults } : { faults: [], policy: validation.document };
    },
  }),
  route("GET /v1/policy/traffic", {
    access: "viewer",
    summary:
      "The tools and fields in recent calls, for writing a rule. `step` is the position of a step to write it against.",
    query: draftSchema.omit({ policy: true }).extend({ step: positionField.optional() }),
    limited: "filtered",
    handle: ({ query }) => studies.of("traffic", ownerOf(query), query.step),
  }),
  route("POST /v1/policy/preview", {
    access: "operator",
    summary: "The steps of the latest runs that a draft would have stopped. It saves nothing.",
    body: draftSchema.extend({ step: positionField.optional() }),
    limited: (call) => requireOwn(call, call.body).then(() => requireContent(call.caller)),
    handle: async ({ core, caller, body }) => studies.of("preview", await readDraft(core, caller, body), body.step),
  }),
  route("GET /v1/agents/{name}/policy/suggestion", {
    access: "operator",
    summary: "Derive tools, limits and rules from an agent's recorded runs, and save nothing.",
    limited: "filtered",
    handle: ({ params }) => studies.of("suggestion", params.name),
  }),
  route("POST /v1/backtests", {
    access: "operator",
    summary: "Start to replay recorded runs under a draft policy.",
    body: backtestSchema,
    limited: (call) => requireOwn(call, call.body).then(() => requireContent(call.caller)),
    handle: ({ core, caller, body }) => startBacktest(core, caller, body),
  }),
  route("GET /v1/backtests/{id}", {
    access: "viewer",
    limited: requireOwnBacktest,
    summary: "A backtest's progress, and its report once it is done.",
    handle: ({ core, params }) => readBacktest(core.db, params.id, core.now()),
  }),
  route("POST /v1/backtests/{id}/cancel", {
    access: "operator",
    limited: requireOwnBacktest,
    summary: "Cancel a backtest.",
    handle: ({ core, caller, params }) => cancelBacktest(core, caller.actor, params.id),
  }),
  route("GET /v1/calibration", {
    access: "viewer",
    summary: "How often each check fires and is right, and how often each agent's runs are halted.",
    query: calibrationFilterSchema,
    limited: "filtered",
    handle: ({ core, query }) => readCalibration(core.db, query, core.now()),
  }),
];
