// What a reply cost, where its provider did not say.
import { estimateTokens } from "@checksix/sdk";
import { textOf } from "@/lib/base/json";
import type { Reply } from "@/lib/formats/providers/protocol";
import type { Usage } from "@/lib/rules/step";

const CHARS_PER_UNSEEN_TOKEN = 4;

function tokensWritten({ text, calls, writtenChars = 0 }: Reply): number {
  const seen = text + calls.map(({ args }) => textOf(args)).join("");
  return estimateTokens(seen) + Math.ceil(Math.max(0, writtenChars - seen.length) / CHARS_PER_UNSEEN_TOKEN);
}

/** The provider's figures where it gave them, and an estimate of the rest. */
export function usageOf(reply: Reply, estimateInput: () => number): Usage {
  const { usage, usageIsPartial } = reply;
  const inputTokens = usage?.inputTokens || estimateInput();
  const reported = usage?.outputTokens ?? 0;
  const outputTokens = reported > 0 && !usageIsPartial ? reported : Math.max(reported, tokensWritten(reply));
  const isExact = !usageIsPartial && inputTokens === usage?.inputTokens && outputTokens === reported;
  return { ...usage, inputTokens, outputTokens, estimated: !isExact || undefined };
}
