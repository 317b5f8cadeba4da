import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { evaluateFlag, evaluationRequestSchema } from "@/lib/adapters/ofrep";
import type { Problem } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import { sendJson, sendProblem } from "@/lib/base/wire/respond";
import { route } from "../route";

const ERROR_CODES: Record<string, string> = {
  unknown_flag: "FLAG_NOT_FOUND",
  malformed_json: "PARSE_ERROR",
  invalid_request: "INVALID_CONTEXT",
};

const protocol = {
  access: "agent",
  body: evaluationRequestSchema,
  secretOf: (request: IncomingMessage) => bearerOf(request) ?? request.headers["x-api-key"]?.toString(),
  sendProblem(response: ServerResponse, problem: Problem, request: IncomingMessage) {
    if (problem.status !== 400 && problem.status !== 404) return sendProblem(response, problem);
    const key = /\/flags\/([^?]+)/.exec(request.url ?? "")?.[1];
    const errorCode = ERROR_CODES[problem.code] ?? "GENERAL";
    sendJson(response, problem.status, { key, errorCode, errorDetails: problem.message });
  },
} as const;

export const ofrepRoutes = [
  route("POST /ofrep/v1/evaluate/flags/{key}", {
    ...protocol,
    summary: "The kill switch as the OpenFeature flag `may-run`.",
    handle: ({ core, caller, params, body }) => evaluateFlag(core, caller, body, params.key),
  }),
  route("POST /ofrep/v1/evaluate/flags", {
    ...protocol,
    summary: "Every OpenFeature flag, with an ETag.",
    async handle({ core, caller, body, request, response }) {
      const answer = { flags: [await evaluateFlag(core, caller, body)] };
      const etag = `"${hash("sha256", JSON.stringify(answer), "base64url")}"`;
      response.setHeader("etag", etag);
      if (request.headers["if-none-match"]?.includes(etag)) response.writeHead(304).end();
      return answer;
    },
  }),
];
