import type { IncomingMessage } from "node:http";
import { z } from "zod";
import { invalid } from "@/lib/base/problem";
import { FLEET } from "@/lib/features/fleet/agents/current-policies";
import { listVersions, policyInForce, versionWithDiff } from "@/lib/features/fleet/policies/queries";
import { checkPolicy, rollBackPolicy, rollbackSchema, savePolicy } from "@/lib/features/fleet/policies/save-policy";
import { calibrationFilterSchema, readCalibration } from "@/lib/features/reviews/calibration";
import { cancelBacktest } from "@/lib/offline/backtests/cancel-backtest";
import { readBacktest } from "@/lib/offline/backtests/queries";
import { backtestSchema, startBacktest } from "@/lib/offline/backtests/start-backtest";
import { noteField } from "@/lib/rules/fields";
import { route } from "../route";
import studies from "../studies.worker";

const versionText = z.coerce.number().pipe(z.int().min(0));
const owner = z.object({ name: z.string().default(FLEET) });

function baseVersionOf({ headers }: IncomingMessage): number | undefined {
  const tag = headers["if-match"];
  if (tag === undefined || tag === "*") return undefined;
  const digits = /^(?:W\/)?"?(\d{1,15})"?$/.exec(tag)?.[1];
  if (digits === undefined) throw invalid("If-Match", 'must be the version that the edit began from, such as "3"');
  return Number(digits);
}

/** The fleet's policy and each agent's have the same routes. */
function versionRoutes(base: "/v1/policy" | "/v1/agents/{name}/policy", whose: string) {
  return [
    route(`GET ${base}`, {
      access: "viewer",
      summary: `Read ${whose} policy, as written and as it applies.`,
      params: owner,
      async handle({ core, params, response }) {
        const inForce = await policyInForce(core.db, params.name);
        response.setHeader("etag", `"${inForce.version}"`);
        return inForce;
      },
    }),
    route(`PUT ${base}`, {
      access: "admin",
      summary: `Save a new version of ${whose} policy. With If-Match, an edit of a stale version is refused.`,
      params: owner,
      query: z.object({ note: noteField.optional() }),
      body: z.unknown(),
      handle: ({ core, caller, params, query, body, request }) =>
        savePolicy(core, caller.actor, params.name, body, { ...query, baseVersion: baseVersionOf(request) }),
    }),
    route(`GET ${base}/versions`, {
      access: "viewer",
      summary: `List the versions of ${whose} policy, newest first.`,
      params: owner,
      query: z.object({ before: versionText.optional() }),
      handle: async ({ core, params, query }) => ({
        versions: await listVersions(core.db, params.name, query.before),
      }),
    }),
    route(`GET ${base}/versions/{version}`, {
      access: "viewer",
      summary: `Read a version of ${whose} policy, with what it changed.`,
      params: owner.extend({ version: versionText }),
      query: z.object({ against: versionText.optional() }),
      handle: ({ core, params, query }) => versionWithDiff(core.db, params.name, params.version, query.against),
    }),
    route(`POST ${base}/rollback`, {
      access: "admin",
      summary: `Save an earlier version of ${whose} policy as the newest.`,
      params: owner,
      body: rollbackSchema,
      handle: ({ core, caller, params, body }) => rollBackPolicy(core, caller.actor, params.name, body),
    }),
  ];
}

export const policyRoutes = [
  ...versionRoutes("/v1/policy", "the fleet's"),
  ...versionRoutes("/v1/agents/{name}/policy", "an agent's"),
  route("POST /v1/policy/check", {
    access: "viewer",
    summary: "Validate a policy written as JSON or YAML, and save nothing.",
    body: z.object({ text: z.string() }),
    async handle({ core, caller, body }) {
      const validation = await checkPolicy(core, caller.actor, body);
      return validation.faults ? { faults: validation.faults } : { faults: [], policy: validation.document };
    },
  }),
  route("GET /v1/agents/{name}/policy/suggestion", {
    access: "operator",
    summary: "Derive tools and limits from an agent's recorded runs, and save nothing.",
    handle: ({ params }) => studies.of("suggestion", params.name),
  }),
  route("POST /v1/backtests", {
    access: "operator",
    summary: "Start to replay recorded runs under a draft policy.",
    body: backtestSchema,
    handle: ({ core, caller, body }) => startBacktest(core, caller.actor, body),
  }),
  route("GET /v1/backtests/{id}", {
    access: "viewer",
    summary: "A backtest's progress, and its report once it is done.",
    handle: ({ core, params }) => readBacktest(core.db, params.id, core.now()),
  }),
  route("POST /v1/backtests/{id}/cancel", {
    access: "operator",
    summary: "Cancel a backtest.",
    handle: ({ core, caller, params }) => cancelBacktest(core, caller.actor, params.id),
  }),
  route("GET /v1/calibration", {
    access: "viewer",
    summary: "How often each check fires and is right, and how often each agent's runs are halted.",
    query: calibrationFilterSchema,
    handle: ({ core, query }) => readCalibration(core.db, query, core.now()),
  }),
];
