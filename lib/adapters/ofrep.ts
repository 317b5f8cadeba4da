// The OpenFeature Remote Evaluation Protocol, with one flag.
import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { z } from "zod";
import { Problem } from "@/lib/base/problem";
import { sendJson, sendProblem } from "@/lib/base/wire/respond";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { askMayRun } from "@/lib/features/kill-switch/may-run";
import { bearerOf } from "@/lib/http/authorise";
import { route } from "@/lib/http/route";
import { nameField } from "@/lib/rules/fields";

const FLAG = "may-run";
const ERROR_CODES: Record<string, string> = {
  unknown_flag: "FLAG_NOT_FOUND",
  malformed_json: "PARSE_ERROR",
  invalid_request: "INVALID_CONTEXT",
};

const evaluationSchema = z.object({
  context: z.looseObject({ targetingKey: nameField.optional(), run: nameField.optional() }).default({}),
});

async function evaluate(core: Core, caller: AgentCaller, { context }: z.output<typeof evaluationSchema>) {
  const refusal = await askMayRun(core, caller, { instance: context.targetingKey, run: context.run });
  if (refusal) return { key: FLAG, value: false, reason: "TARGETING_MATCH", variant: "halted", metadata: refusal };
  return { key: FLAG, value: true, reason: "STATIC", variant: "running", metadata: {} };
}

const protocol = {
  method: "POST",
  access: "agent",
  body: evaluationSchema,
  secretOf: (request: IncomingMessage) => bearerOf(request) ?? request.headers["x-api-key"]?.toString(),
  sendProblem(response: ServerResponse, problem: Problem, request: IncomingMessage) {
    if (problem.status !== 400 && problem.status !== 404) return sendProblem(response, problem);
    const key = /\/flags\/([^?]+)/.exec(request.url ?? "")?.[1];
    const errorCode = ERROR_CODES[problem.code] ?? "GENERAL";
    sendJson(response, problem.status, { key, errorCode, errorDetails: problem.message });
  },
} as const;

export const ofrepRoutes = [
  route({
    ...protocol,
    path: "/ofrep/v1/evaluate/flags/{key}",
    summary: "The kill switch as the OpenFeature flag `may-run`.",
    handle({ core, caller, params, body }) {
      if (params.key !== FLAG) throw new Problem(404, "unknown_flag", `The only flag is ${FLAG}.`);
      return evaluate(core, caller, body);
    },
  }),
  route({
    ...protocol,
    path: "/ofrep/v1/evaluate/flags",
    summary: "Every OpenFeature flag, with an ETag.",
    async handle({ core, caller, body, request, response }) {
      const answer = { flags: [await evaluate(core, caller, body)] };
      const etag = `"${hash("sha256", JSON.stringify(answer), "base64url")}"`;
      if (request.headers["if-none-match"]?.includes(etag)) response.writeHead(304, { etag }).end();
      else sendJson(response, 200, answer, { etag });
    },
  }),
];
