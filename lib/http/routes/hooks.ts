import type { IncomingMessage, ServerResponse } from "node:http";
import { objectionToEvent } from "@/lib/adapters/hooks/answer-event";
import readEvent from "@/lib/adapters/hooks/read-event.worker";
import refuseEvent from "@/lib/adapters/hooks/refuse-event.worker";
import { NO_OBJECTION, refusalFor } from "@/lib/adapters/hooks/replies";
import { HOOK_PATH, LABELS_HEADER } from "@/lib/adapters/hooks/settings";
import { MAX_PROXY_BODY_BYTES } from "@/lib/adapters/model-proxy/call-upstream";
import { parse } from "@/lib/base/parse";
import { MAX_BODY_BYTES, readBody } from "@/lib/base/wire/body";
import { cutOnClose } from "@/lib/base/wire/cut-on-close";
import { send } from "@/lib/base/wire/respond";
import { labelsSchema } from "@/lib/features/kill-switch/instances/label-fields";
import { labelInstance } from "@/lib/features/kill-switch/instances/label-instance";
import { claimFor } from "../claims";
import { route } from "../route";

/** A refusal's shape depends on the event, so even one for a bad key needs the body. */
const payloads = new WeakMap<IncomingMessage, { payload: Promise<Buffer>; lane: string }>();
/** The lane of callers with no valid key. */
const STRANGERS = "";

const answer = (response: ServerResponse, reply: string | Uint8Array, code: string) =>
  send(response, 200, "application/json", reply, { "x-checksix-hook": code });

export const claudeCodeRoute = route(`POST ${HOOK_PATH}`, {
  access: "agent",
  summary: "A Claude Code hook event. Every failure is a 200 that blocks, since any other status lets the action run.",
  sends: { mediaTypes: ["application/json"] },
  async handle({ core, caller, request, response, readBytes }) {
    const payload = readBytes(MAX_PROXY_BODY_BYTES);
    payloads.set(request, { payload, lane: caller.name });
    const [body, keying] = [await payload, { agent: caller.name, digestKey: core.digestKey() }];
    const load = { lane: caller.name, bytes: body.length };
    const event = await core.pool.run(readEvent, { body, keying }, load);
    const labels = request.headers[LABELS_HEADER];
    if (typeof labels === "string" && event.name !== "SessionEnd")
      labelInstance(
        core,
        caller,
        event.session_id,
        parse(labelsSchema, Object.fromEntries(new URLSearchParams(labels))),
      );
    const objection = await objectionToEvent(core, caller, event, cutOnClose(response).signal);
    const refusal = objection && (await core.pool.run(refuseEvent, { ...objection, body }, load));
    answer(response, refusal ?? JSON.stringify(NO_OBJECTION), "answered");
  },
  async sendProblem(response, { code, message }, request, core) {
    const claim = claimFor(core, undefined);
    const { payload = readBody(request, MAX_BODY_BYTES, claim), lane = STRANGERS } = payloads.get(request) ?? {};
    const objection = { reason: `Checksix could not judge this step (${code}): ${message}`, stop: true };
    const refusal = await payload
      .then((body) => core.pool.run(refuseEvent, { ...objection, body }, { lane, bytes: body.length }))
      .catch(() => JSON.stringify(refusalFor(undefined, objection.reason, objection)))
      .finally(claim.release);
    answer(response, refusal, code);
  },
});
