import { z } from "zod";
import { EventStream } from "@/lib/base/event-stream";
import { labelsParameter } from "@/lib/features/kill-switch/instances/label-fields";
import { acknowledgeProbe, requestProbe } from "@/lib/features/kill-switch/instances/probes";
import { readinessOf } from "@/lib/features/kill-switch/instances/readiness";
import { gapSchema, reportGap } from "@/lib/features/kill-switch/instances/report-gap";
import { listInstances } from "@/lib/features/kill-switch/instances/store";
import { retireInstance, retirementSchema, sayGoodbye } from "@/lib/features/kill-switch/signal/retire-instance";
import { MAX_STREAMS, signalHub } from "@/lib/features/kill-switch/signal/signal-hub";
import { nameField } from "@/lib/rules/fields";
import { ownAgent, wholeFleet } from "../limited";
import { route } from "../route";

const named = z.object({ instance: nameField });

/** A heartbeat vouches for the state, so it never overtakes one. */
const RANKS = { state: 0, probe: 1, heartbeat: 2 };

export const instanceRoutes = [
  route("GET /v1/signal", {
    access: "agent",
    summary: "Listen for halts and probes, as server-sent events.",
    sends: { mediaTypes: ["text/event-stream"] },
    query: named.extend({ labels: labelsParameter.optional() }),
    handle({ core, caller, query, response }) {
      let stream: EventStream | undefined;
      const leave = core.service(signalHub).add(
        caller,
        query.instance,
        () => {
          const opened = new EventStream(response);
          stream = opened;
          return { receive: ({ event, frame }) => opened.sendLatest(RANKS[event], frame), close: () => opened.close() };
        },
        query.labels,
      );
      stream?.onClose(leave);
    },
  }),
  route("POST /v1/probes/{id}/ack", {
    access: "agent",
    summary: "Answer a probe.",
    body: named,
    handle: ({ core, caller, params, body }) => acknowledgeProbe(core, caller, params.id, body.instance),
  }),
  route("POST /v1/instances/{instance}/goodbye", {
    access: "agent",
    summary: "Retire this instance, once its work has ended.",
    handle: ({ core, caller, params }) => sayGoodbye(core, caller, params.instance),
  }),
  route("POST /v1/instances/{instance}/gaps", {
    access: "agent",
    summary: "Report the steps that a watched agent took during an outage.",
    body: gapSchema,
    handle: ({ core, caller, params, body }) => reportGap(core, caller, params.instance, body),
  }),
  route("POST /v1/probes", {
    access: "operator",
    summary: "Probe every signal stream now.",
    limited: wholeFleet,
    handle: ({ core, caller }) => requestProbe(core, caller.actor),
  }),
  route("GET /v1/instances", {
    access: "viewer",
    summary: "The instances that have not retired, and whether each can be stopped now.",
    query: z.object({
      agent: nameField.optional(),
      limit: z.coerce.number().int().min(1).max(MAX_STREAMS).default(1000),
    }),
    limited: "filtered",
    handle: async ({ core, query }) => ({
      readiness: await readinessOf(core.db, core.now()),
      instances: await listInstances(core.db, core.now(), query),
    }),
  }),
  route("POST /v1/agents/{name}/instances/{instance}/retire", {
    access: "oncall",
    summary: "Put on the record that an instance is gone.",
    body: retirementSchema,
    limited: ownAgent,
    handle: ({ core, caller, params, body }) =>
      retireInstance(core, caller.actor, { agent: params.name, instance: params.instance }, body.reason),
  }),
];
