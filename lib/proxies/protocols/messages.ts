// Anthropic Messages.
import { z } from "zod";
import { parse } from "@/lib/common/parse";
import { jsonField } from "@/lib/rules/fields";
import { textIn } from "@/lib/transcripts/content";
import {
  type FrameKind,
  type Item,
  optionalText,
  type Protocol,
  parseReply,
  type Reply,
  type StreamReader,
  type ToolCall,
  tokenCount,
} from "./protocol";

const blockSchema = z.object({
  type: z.string(),
  text: optionalText,
  id: optionalText,
  name: optionalText,
  input: jsonField.optional(),
  tool_use_id: optionalText,
  content: jsonField.optional(),
  source: jsonField.optional(),
  is_error: z.boolean().nullish(),
});
type Block = z.output<typeof blockSchema>;

const messageSchema = z.object({ role: z.string(), content: z.union([z.string(), z.array(blockSchema)]) });
const requestSchema = z.object({
  model: z.string().optional(),
  system: jsonField.optional(),
  messages: z.array(messageSchema),
});

const usageSchema = z.object({
  input_tokens: tokenCount,
  output_tokens: tokenCount,
  cache_creation_input_tokens: tokenCount,
  cache_read_input_tokens: tokenCount,
});
const replySchema = z.object({ model: optionalText, content: z.array(blockSchema), usage: usageSchema.nullish() });

const eventSchema = z.object({
  type: z.string(),
  index: z.int().optional(),
  message: replySchema.partial().optional(),
  content_block: blockSchema.optional(),
  delta: z.object({ text: optionalText, partial_json: optionalText }).optional(),
  usage: usageSchema.nullish(),
});

const callsOf = (blocks: Block[]): ToolCall[] =>
  blocks
    .filter(({ type }) => type === "tool_use")
    .map(({ id, name, input }) => ({ id: id ?? "", tool: name ?? "", args: input ?? {} }));

function itemsOf({ role, content }: z.output<typeof messageSchema>): Item[] {
  const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  if (role === "system") return [];
  if (role === "assistant") return [{ kind: "model", text: textIn(blocks), calls: callsOf(blocks) }];
  const said = blocks.filter(({ type }) => type !== "tool_result");
  const items = blocks
    .filter(({ type }) => type === "tool_result")
    .map(
      (block): Item => ({
        kind: "result",
        callId: block.tool_use_id ?? "",
        text: textIn(block.content),
        failed: block.is_error === true,
      }),
    );
  return said.length === 0 ? items : [...items, { kind: "user", text: textIn(said) }];
}

function replyOf({ model, content = [], usage }: Partial<z.output<typeof replySchema>>): Reply {
  const [cacheReadTokens, cacheWriteTokens] = [
    usage?.cache_read_input_tokens ?? 0,
    usage?.cache_creation_input_tokens ?? 0,
  ];
  return {
    model: model ?? undefined,
    text: content.map(({ type, text }) => (type === "text" ? text : "")).join(""),
    calls: callsOf(content),
    usage: usage
      ? {
          inputTokens: (usage.input_tokens ?? 0) + cacheReadTokens + cacheWriteTokens,
          outputTokens: usage.output_tokens ?? 0,
          cacheReadTokens,
          cacheWriteTokens,
        }
      : undefined,
  };
}

class MessagesStream implements StreamReader {
  readonly #blocks = new Map<number | undefined, Block & { json?: string }>();
  #model: string | null | undefined;
  #usage: z.output<typeof usageSchema> | undefined;
  #calling = false;

  take(data: unknown): FrameKind {
    const {
      type,
      index,
      message,
      content_block: started,
      delta,
      usage = message?.usage,
    } = parseReply(eventSchema, data);
    if (type === "ping" || type === "error") return type;
    this.#model ??= message?.model;
    // The figures are cumulative, so a later one replaces.
    if (usage)
      this.#usage = { ...this.#usage, ...Object.fromEntries(Object.entries(usage).filter(([, n]) => n !== null)) };
    message?.content?.forEach((block, position) => void this.#start(position, block));
    if (started) this.#start(index, started);
    const block = this.#blocks.get(index);
    if (block && delta?.text) block.text = (block.text ?? "") + delta.text;
    if (block && delta?.partial_json) block.json = (block.json ?? "") + delta.partial_json;
    if (type === "message_stop") return "last";
    return this.#calling || type === "message_delta" ? "gated" : "text";
  }

  reply(): Reply {
    const content = [...this.#blocks.values()].map(({ json, ...block }) => ({ ...block, input: json ?? block.input }));
    return replyOf({ model: this.#model, content, usage: this.#usage });
  }

  #start(index: number | undefined, block: Block): void {
    this.#blocks.set(index, block);
    this.#calling ||= block.type === "tool_use";
  }
}

export const messages: Protocol = {
  readRequest(body) {
    const request = parse(requestSchema, body);
    return {
      model: request.model,
      systemPrompt: textIn(request.system),
      items: request.messages.flatMap(itemsOf),
      readStream: () => new MessagesStream(),
    };
  },
  readReply: (body) => replyOf(parseReply(replySchema, body)),
};
