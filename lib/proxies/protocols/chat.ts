// OpenAI Chat Completions.
import { z } from "zod";
import { fromStored, parse } from "@/lib/common/parse";
import { jsonField } from "@/lib/rules/fields";
import { textIn } from "@/lib/transcripts/content";
import {
  type FrameKind,
  type Item,
  isSystem,
  optionalText,
  type Protocol,
  parseReply,
  type Reply,
  type StreamReader,
  type ToolCall,
  tokenCount,
} from "./protocol";

const functionSchema = z.object({ name: optionalText, arguments: optionalText });
const messageSchema = z.object({
  role: optionalText,
  content: jsonField.optional(),
  refusal: optionalText,
  name: optionalText,
  tool_call_id: optionalText,
  function_call: functionSchema.nullish(),
  tool_calls: z
    .array(
      z.object({
        index: z.int().nullish(),
        id: optionalText,
        function: functionSchema.nullish(),
        custom: z.object({ name: optionalText, input: optionalText }).nullish(),
      }),
    )
    .nullish(),
});
type Message = z.output<typeof messageSchema>;

const requestSchema = z.object({
  model: z.string().optional(),
  messages: z.array(messageSchema),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
});

const envelope = {
  model: optionalText,
  usage: z
    .object({
      prompt_tokens: tokenCount,
      completion_tokens: tokenCount,
      prompt_tokens_details: z.object({ cached_tokens: tokenCount }).nullish(),
    })
    .nullish(),
};
const replySchema = z.object({ ...envelope, choices: z.array(z.object({ message: messageSchema })) });
const chunkSchema = z.object({
  ...envelope,
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        index: z.int().nullish(),
        delta: messageSchema.nullish(),
        message: messageSchema.nullish(),
        finish_reason: optionalText,
      }),
    )
    .nullish(),
});

const usageOf = ({ usage }: Pick<z.output<typeof replySchema>, "usage">): Reply["usage"] =>
  usage
    ? {
        inputTokens: usage.prompt_tokens ?? 0,
        outputTokens: usage.completion_tokens ?? 0,
        cacheReadTokens: usage.prompt_tokens_details?.cached_tokens ?? undefined,
      }
    : undefined;

/** A legacy `function_call` has no id: its result names the function. */
function callsOf({ tool_calls, function_call }: Message) {
  const legacy = function_call ? [{ index: -1, id: function_call.name, function: function_call, custom: null }] : [];
  return [...(tool_calls ?? []), ...legacy].map(({ index, id, function: named, custom }) => ({
    index,
    id: id ?? "",
    tool: named?.name ?? custom?.name ?? "",
    args: named?.arguments ?? custom?.input ?? "",
  }));
}

const textOf = ({ content, refusal }: Message): string => textIn(content ?? refusal);

function itemsOf(message: Message): Item[] {
  if (isSystem(message)) return [];
  switch (message.role) {
    case "assistant":
      return [{ kind: "model", text: textOf(message), calls: callsOf(message) }];
    case "tool":
    case "function":
      return [{ kind: "result", callId: message.tool_call_id ?? message.name ?? "", text: textOf(message) }];
    default:
      return [{ kind: "user", text: textOf(message) }];
  }
}

class ChatStream implements StreamReader {
  readonly #texts = new Map<number, string>();
  readonly #calls = new Map<string, ToolCall & { args: string }>();
  #model: string | undefined;
  #usage: Reply["usage"];

  constructor(private readonly usageAsked: boolean) {}

  take(data: unknown): FrameKind {
    if (data === "[DONE]") return "last";
    const chunk = parseReply(chunkSchema, data);
    if (chunk.error) return "error";
    this.#model = chunk.model || this.#model;
    this.#usage = usageOf(chunk) ?? this.#usage;
    const choices = chunk.choices ?? [];
    if (choices.length === 0 && chunk.usage) return this.usageAsked ? "gated" : "unasked";
    const callsBefore = this.#calls.size;
    for (const { index, delta, message } of choices) this.#add(index ?? 0, delta ?? message ?? {});
    if (choices.some(({ finish_reason }) => finish_reason)) return "last";
    return callsBefore + this.#calls.size > 0 ? "gated" : "text";
  }

  reply(): Reply {
    const text = [...this.#texts.values()].filter(Boolean).join("\n\n");
    return { model: this.#model, usage: this.#usage, text, calls: [...this.#calls.values()] };
  }

  #add(choice: number, delta: Message): void {
    this.#texts.set(choice, (this.#texts.get(choice) ?? "") + textOf(delta));
    for (const { index, id, tool, args } of callsOf(delta)) {
      const slot = `${choice} ${index ?? id}`;
      const call = this.#calls.get(slot);
      // As the OpenAI client joins them: a later id or name replaces, and arguments add up.
      this.#calls.set(slot, {
        id: id || (call?.id ?? ""),
        tool: tool || (call?.tool ?? ""),
        args: (call?.args ?? "") + args,
      });
    }
  }
}

export const chat: Protocol = {
  readRequest(body) {
    const { model, messages, stream, stream_options: options } = parse(requestSchema, body);
    const usageAsked = options?.include_usage === true;
    const asking = { ...options, include_usage: true };
    // Splicing keeps every other byte, where a round trip through JSON would round large integers.
    const askForUsage = (text: string) =>
      options === undefined
        ? text.replace("{", `{"stream_options":${JSON.stringify(asking)},`)
        : JSON.stringify({ ...fromStored<object>(text), stream_options: asking });
    return {
      model,
      systemPrompt: messages.filter(isSystem).map(textOf).join("\n"),
      items: messages.flatMap(itemsOf),
      rewrite: stream && !usageAsked ? askForUsage : undefined,
      readStream: () => new ChatStream(usageAsked),
    };
  },

  readReply(body) {
    const reply = parseReply(replySchema, body);
    const messages = reply.choices.map(({ message }) => message);
    const text = messages.map(textOf).filter(Boolean).join("\n\n");
    return { model: reply.model ?? undefined, usage: usageOf(reply), text, calls: messages.flatMap(callsOf) };
  },
};
