import type { IncomingMessage, ServerResponse } from "node:http";
import { answerHookEvent } from "@/lib/adapters/hooks/answer-event";
import eventName from "@/lib/adapters/hooks/event-name.worker";
import readEvent, { type ReadEvent } from "@/lib/adapters/hooks/read-event.worker";
import { refusalFor } from "@/lib/adapters/hooks/replies";
import { HOOK_PATH, LABELS_HEADER } from "@/lib/adapters/hooks/settings";
import { parse } from "@/lib/base/parse";
import { MAX_BODY_BYTES, readBody } from "@/lib/base/wire/body";
import { cutOnClose } from "@/lib/base/wire/cut-on-close";
import { send } from "@/lib/base/wire/respond";
import type { Core } from "@/lib/features/core";
import { MAX_PROXY_BODY_BYTES } from "@/lib/features/fleet/upstreams/call-upstream";
import { labelsSchema } from "@/lib/features/kill-switch/instances/label-fields";
import { labelInstance } from "@/lib/features/kill-switch/instances/label-instance";
import { claimFor } from "../claims";
import { route } from "../route";

/** A refusal's shape depends on the event's name, so even one for a bad key needs the body. */
const eventNames = new WeakMap<IncomingMessage, string | undefined>();
/** The lane of callers with no valid key. */
const STRANGERS = "";

const answer = (response: ServerResponse, reply: string | Uint8Array, code: string) =>
  send(response, 200, "application/json", reply, { "x-checksix-hook": code });

const nameIn = (core: Core, lane: string, body: Buffer) => core.pool.run(eventName, body, { lane, bytes: body.length });

/** Nothing keeps the body once this has ended. */
async function eventIn(core: Core, agent: string, request: IncomingMessage, body: Buffer): Promise<ReadEvent> {
  const keying = { agent, digestKey: core.digestKey() };
  try {
    const event = await core.pool.run(readEvent, { body, keying }, { lane: agent, bytes: body.length });
    eventNames.set(request, event.name);
    return event;
  } catch (error) {
    eventNames.set(request, await nameIn(core, agent, body));
    throw error;
  }
}

async function nameInUnread(core: Core, request: IncomingMessage): Promise<string | undefined> {
  const claim = claimFor(core, undefined);
  return readBody(request, MAX_BODY_BYTES, claim)
    .then((body) => nameIn(core, STRANGERS, body))
    .catch(() => undefined)
    .finally(claim.release);
}

export const claudeCodeRoute = route(`POST ${HOOK_PATH}`, {
  access: "agent",
  summary: "A Claude Code hook event. Every failure is a 200 that blocks, since any other status lets the action run.",
  sends: { mediaTypes: ["application/json"] },
  async handle({ core, caller, request, response, readBytes }) {
    eventNames.set(request, undefined);
    const event = await readBytes(MAX_PROXY_BODY_BYTES).then((body) => eventIn(core, caller.name, request, body));
    const labels = request.headers[LABELS_HEADER];
    if (typeof labels === "string" && event.name !== "SessionEnd")
      labelInstance(
        core,
        caller,
        event.session_id,
        parse(labelsSchema, Object.fromEntries(new URLSearchParams(labels))),
      );
    answer(response, await answerHookEvent(core, caller, event, cutOnClose(response).signal), "answered");
  },
  async sendProblem(response, { code, message }, request, core) {
    const name = eventNames.has(request) ? eventNames.get(request) : await nameInUnread(core, request);
    const reason = `Checksix could not judge this step (${code}): ${message}`;
    answer(response, JSON.stringify(refusalFor(name, reason, { stop: true })), code);
  },
});
