// The OpenFeature Remote Evaluation Protocol, with one flag.
import { z } from "zod";
import { Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { askMayRun } from "@/lib/features/kill-switch/may-run";
import { nameField } from "@/lib/rules/fields";

const FLAG = "may-run";

export const evaluationRequestSchema = z.object({
  context: z.object({ targetingKey: nameField.optional(), run: nameField.optional() }).default({}),
});

export async function evaluateFlag(
  core: Core,
  caller: AgentCaller,
  { context }: z.output<typeof evaluationRequestSchema>,
  key = FLAG,
) {
  if (key !== FLAG) throw new Problem(404, "unknown_flag", `The only flag is ${FLAG}.`);
  const refusal = await askMayRun(core, caller, { instance: context.targetingKey, run: context.run });
  if (refusal) return { key, value: false, reason: "TARGETING_MATCH", variant: "halted", metadata: refusal };
  return { key, value: true, reason: "STATIC", variant: "running", metadata: {} };
}
