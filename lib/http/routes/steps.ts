import { z } from "zod";
import { findAuthors, rememberReply } from "@/lib/adapters/model-proxy/conversation/adapters";
import { historySchema } from "@/lib/adapters/model-proxy/conversation/adapters-history.worker";
import { issueParentToken } from "@/lib/features/runs/lineage";
import { reopeningSchema, reopenRun } from "@/lib/features/runs/reopen-run";
import { batchSchema } from "@/lib/pipeline/read-steps.worker";
import { recordBody } from "@/lib/pipeline/record-body";
import { stepSchema } from "@/lib/rules/step";
import { ownAgent } from "../limited";
import { route } from "../route";

export const stepRoutes = [
  route("POST /v1/steps", {
    access: "agent",
    summary: "Report a step, or several in order as `steps`, and learn whether to go on.",
    body: z.union([stepSchema, batchSchema]),
    readsOwnBody: true,
    handle: async ({ core, caller, readBytes }) => recordBody(core, caller, await readBytes(), rememberReply),
  }),
  route("POST /v1/runs/{run}/authors", {
    access: "agent",
    summary: "For adapters: learn which other agents wrote a history, and which of them handed the task over.",
    body: historySchema,
    readsOwnBody: true,
    handle: async ({ core, caller, params, readBytes }) => findAuthors(core, caller, params.run, await readBytes()),
  }),
  route("POST /v1/runs/{run}/parent-token", {
    access: "agent",
    summary: "Get a token that joins another agent's run to this run's halts and budget.",
    handle: ({ core, caller, params }) => issueParentToken(core, caller.name, params.run),
  }),
  route("POST /v1/agents/{name}/runs/{run}/reopen", {
    access: "oncall",
    summary: "Let a run that a check halted step again.",
    body: reopeningSchema,
    limited: ownAgent,
    handle: ({ core, caller, params, body }) => reopenRun(core, caller.actor, params.name, params.run, body),
  }),
];
