import { MockLanguageModelV3 } from "ai/test";

type Generated = Awaited<ReturnType<MockLanguageModelV3["doGenerate"]>>;

const usage = {
  inputTokens: { total: 100, noCache: 100, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 20, text: 20, reasoning: 0 },
};

/** An AI SDK model that calls each of these tools in turn, and then says that it is done. */
export function scriptedModel(tools: string[], text = "That is all."): MockLanguageModelV3 {
  let turn = 0;
  const next = () => {
    const toolName = tools[turn++];
    const call =
      toolName === undefined
        ? undefined
        : ({ type: "tool-call", toolCallId: `call_${turn}`, toolName, input: "{}" } as const);
    const finishReason: Generated["finishReason"] = { unified: call ? "tool-calls" : "stop", raw: undefined };
    return { call, ending: { finishReason, usage } };
  };
  return new MockLanguageModelV3({
    provider: "test.chat",
    modelId: "test-model",
    async doGenerate() {
      const { call, ending } = next();
      return { content: [call ?? { type: "text", text }], ...ending, warnings: [] };
    },
    async doStream() {
      const { call, ending } = next();
      const id = "text";
      const saying = [
        { type: "text-start", id },
        { type: "text-delta", id, delta: text },
        { type: "text-end", id },
      ] as const;
      const stream = new ReadableStream({
        start(controller) {
          for (const part of [...(call ? [call] : saying), { type: "finish", ...ending }]) controller.enqueue(part);
          controller.close();
        },
      });
      return { stream };
    },
  });
}
