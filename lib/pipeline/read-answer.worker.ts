// A model's reply to a rule in plain words, as it is recorded.
import { z } from "zod";
import { readJsonOr } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { type ChosenModel, readReply } from "@/lib/features/fleet/upstreams/ask-model";
import type { Upstream } from "@/lib/features/fleet/upstreams/upstreams";
import { type Reply, Withheld } from "@/lib/formats/providers/protocol";
import type { ModelAnswer } from "@/lib/rules/checks/model-answer";
import type { Policy } from "@/lib/rules/policy/schema";
import { statedCost } from "@/lib/rules/run/cost";
import { storedStep } from "@/lib/rules/run/stored-step";
import type { StepAt } from "@/lib/rules/step";
import { policyOf, type SentPolicy } from "./sent-policy";

const MAX_REASON_LENGTH = 500;
const UNREADABLE = "The model's reply was not in the form that was asked for.";
const NOT_KEPT = "The policy stores no content, so the model's reason is not kept.";

const verdictSchema = z.object({
  answer: z.preprocess((word) => String(word).toLowerCase(), z.enum(["yes", "no", "unknown"])),
  reason: z.string().catch(""),
});

/** The verdict must be the whole reply: one that is found within other text might be quoted from the conversation. */
function verdictIn(text: string) {
  const afterThinking = text.replace(/^\s*<think>.*<\/think>/s, "").trim();
  return verdictSchema.safeParse(readJsonOr(afterThinking.replace(/^```(?:json)?|```$/g, ""), null)).data;
}

function replyIn(upstream: Upstream, body: Uint8Array): Reply | undefined {
  try {
    return readReply(upstream, asBuffer(body).toString());
  } catch (error) {
    if (error instanceof Withheld) return error.reply;
    throw error;
  }
}

interface Reading extends ChosenModel {
  body: Uint8Array;
  policy: SentPolicy;
}

/** A reason may quote the conversation, so it is masked like any other thought. */
function keptReason(thought: StepAt<"orient">, policy: Policy): string {
  const { content = NOT_KEPT } = storedStep(thought, policy);
  return String(content).slice(0, MAX_REASON_LENGTH).toWellFormed();
}

export default defineTask("read-answer", (reading: Reading): Pick<ModelAnswer, "answer" | "reason" | "cost"> => {
  const { upstream, model, body } = reading;
  const [policy, reply] = [policyOf(reading.policy), replyIn(upstream, body)];
  const verdict = reply && verdictIn(reply.text);
  const spoken = { model, provider: upstream.provider, usage: reply?.usage, content: verdict?.reason ?? "" };
  const thought: StepAt<"orient"> = { id: "", run: "", stage: "orient", ...spoken };
  const cost = reply?.usage && statedCost(thought, policy);
  return { answer: verdict?.answer ?? "none", reason: verdict ? keptReason(thought, policy) : UNREADABLE, cost };
});
