import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { z } from "zod";
import { Problem } from "@/lib/base/problem";
import { sendJson, sendProblem } from "@/lib/base/wire/respond";
import { claimFor } from "../claims";
import { route } from "../route";

const [JSON_TYPE, PROTOBUF] = ["application/json", "application/x-protobuf"];

const answerSchema = z.object({
  partialSuccess: z.object({ rejectedSpans: z.int(), errorMessage: z.string() }).optional(),
});

const typeOf = ({ headers }: IncomingMessage) => headers["content-type"]?.split(";")[0]?.trim().toLowerCase();

const unsupported = (message: string) => new Problem(415, "unsupported_media_type", message);

/** Most cores never get a trace, and need not load its readers. */
async function sendProtobuf(
  response: ServerResponse,
  status: number,
  fields: object,
  headers?: OutgoingHttpHeaders,
): Promise<void> {
  const { encodeAnswer } = await import("@/lib/adapters/traces/protobuf");
  const bytes = encodeAnswer(status === 200 ? "Response" : "Status", fields);
  response.writeHead(status, { "content-type": PROTOBUF, "content-length": bytes.length, ...headers }).end(bytes);
}

export const tracesRoute = route("POST /v1/traces", {
  access: "agent",
  summary: "OpenTelemetry's GenAI spans, over OTLP/HTTP. They are recorded and checked, and nothing is stopped.",
  sends: { mediaTypes: [JSON_TYPE, PROTOBUF], schema: answerSchema },
  sendProblem(response, problem, request) {
    if (typeOf(request) !== PROTOBUF) return sendProblem(response, problem);
    const { status, message, retryAfterSeconds: seconds } = problem;
    sendProtobuf(response, status, { message }, seconds ? { "retry-after": String(seconds) } : {}).catch(() =>
      response.destroy(),
    );
  },
  async handle({ core, caller, readBytes, request, response }) {
    const [type, encoding] = [typeOf(request), request.headers["content-encoding"]?.toLowerCase() ?? "identity"];
    if (type !== JSON_TYPE && type !== PROTOBUF) throw unsupported(`Send ${JSON_TYPE} or ${PROTOBUF}.`);
    if (encoding !== "gzip" && encoding !== "identity") throw unsupported("Compress with gzip, or not at all.");
    const { MAX_EXPORT_BYTES } = await import("@/lib/adapters/traces/read-export.worker");
    const { recordTraces } = await import("@/lib/adapters/traces/record-traces");
    const given = {
      body: await readBytes(MAX_EXPORT_BYTES),
      isProtobuf: type === PROTOBUF,
      isGzipped: encoding === "gzip",
    };
    const claim = claimFor(core, caller);
    const { spans, cause } = await recordTraces(core, caller, given, claim).finally(claim.release);
    const answer = spans > 0 ? { partialSuccess: { rejectedSpans: spans, errorMessage: cause } } : {};
    if (given.isProtobuf) await sendProtobuf(response, 200, answer);
    else sendJson(response, 200, answer);
  },
});
