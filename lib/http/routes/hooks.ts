import type { IncomingMessage, ServerResponse } from "node:http";
import { answerHookEvent } from "@/lib/adapters/hooks/answer-event";
import { hookEventSchema } from "@/lib/adapters/hooks/event";
import { eventNamedIn, refusalFor } from "@/lib/adapters/hooks/replies";
import { HOOK_PATH, LABELS_HEADER } from "@/lib/adapters/hooks/settings";
import { MAX_PROXY_BODY_BYTES } from "@/lib/adapters/model-proxy/call-upstream";
import { parse } from "@/lib/base/parse";
import { parseJson, readBody } from "@/lib/base/wire/body";
import { cutOnClose } from "@/lib/base/wire/cut-on-close";
import { sendJson } from "@/lib/base/wire/respond";
import { labelsSchema } from "@/lib/features/kill-switch/instances/label-fields";
import { labelInstance } from "@/lib/features/kill-switch/instances/label-instance";
import { route } from "../route";

/** A refusal's shape depends on the event, so even one for a bad key needs the body. */
const payloads = new WeakMap<IncomingMessage, Promise<Buffer>>();

const answer = (response: ServerResponse, reply: object, code: string) =>
  sendJson(response, 200, reply, { "x-checksix-hook": code });

export const claudeCodeRoute = route(`POST ${HOOK_PATH}`, {
  access: "agent",
  summary: "A Claude Code hook event. Every failure is a 200 that blocks, since any other status lets the action run.",
  sends: { mediaTypes: ["application/json"] },
  async handle({ core, caller, request, response }) {
    const payload = readBody(request, MAX_PROXY_BODY_BYTES);
    payloads.set(request, payload);
    const event = parse(hookEventSchema, parseJson(await payload));
    const labels = request.headers[LABELS_HEADER];
    if (typeof labels === "string" && event.hook_event_name !== "SessionEnd")
      labelInstance(
        core,
        caller,
        event.session_id,
        parse(labelsSchema, Object.fromEntries(new URLSearchParams(labels))),
      );
    const { signal } = cutOnClose(response);
    answer(response, await answerHookEvent(core, caller, event, signal), "answered");
  },
  async sendProblem(response, { code, message }, request) {
    const payload = await (payloads.get(request) ?? readBody(request)).catch(() => "");
    const reason = `Checksix could not judge this step (${code}): ${message}`;
    answer(response, refusalFor(eventNamedIn(payload.toString()), reason, { stop: true }), code);
  },
});
