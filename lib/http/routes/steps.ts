import { z } from "zod";
import { issueParentToken } from "@/lib/features/runs/lineage";
import { reopeningSchema, reopenRun } from "@/lib/features/runs/reopen-run";
import { batchSchema, isBatch, recordBatch } from "@/lib/pipeline/record-batch";
import { recordStep } from "@/lib/pipeline/record-step";
import { stepSchema } from "@/lib/rules/step";
import { route } from "../route";

const [compiledStep, compiledBatch] = [z.compile(stepSchema), z.compile(batchSchema)];

export const stepRoutes = [
  route("POST /v1/steps", {
    access: "agent",
    summary: "Report a step, or several in order as `steps`, and learn whether to go on.",
    body: z.union([stepSchema, batchSchema]),
    formOf: (input) => (isBatch(input) ? compiledBatch : compiledStep),
    handle: ({ core, caller, body }) =>
      "steps" in body ? recordBatch(core, caller, body.steps) : recordStep(core, caller, body),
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
    handle: ({ core, caller, params, body }) => reopenRun(core, caller.actor, params.name, params.run, body),
  }),
];
