// The first look at a body of steps. It is quick, and tells which runs they belong to.
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { sizeOf } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { parseJson } from "@/lib/base/wire/body";
import { stepSchema } from "@/lib/rules/step";
import { packStep, type SentStep } from "./sent-step";

export const MAX_STEPS_PER_BATCH = 100;

export const batchSchema = z.object({ steps: z.array(stepSchema).min(1).max(MAX_STEPS_PER_BATCH) });

const [compiledStep, compiledBatch] = [z.compile(stepSchema), z.compile(batchSchema)];

const isBatch = (input: unknown): boolean =>
  typeof input === "object" && input !== null && "steps" in input && !("stage" in input);

export default defineTask("read-steps", (body: Uint8Array): SentStep | SentStep[] => {
  const input = body.length === 0 ? {} : parseJson(body);
  if (!isBatch(input)) return packStep(parse(compiledStep, input), body.length);
  return parse(compiledBatch, input).steps.map((step) => packStep(step, sizeOf(step)));
});
