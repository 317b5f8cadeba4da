// OpenAI Responses.
import { z } from "zod";
import { parse } from "@/lib/common/parse";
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

const itemSchema = z.object({
  type: optionalText,
  role: optionalText,
  content: jsonField.optional(),
  id: optionalText,
  call_id: optionalText,
  name: optionalText,
  status: optionalText,
  arguments: jsonField.optional(),
  input: jsonField.optional(),
  action: jsonField.optional(),
  actions: jsonField.optional(),
  operation: jsonField.optional(),
  output: jsonField.optional(),
});
type ResponseItem = z.output<typeof itemSchema>;

const requestSchema = z.object({
  model: z.string().optional(),
  input: z.union([z.string(), z.array(itemSchema)]).nullish(),
  instructions: jsonField.optional(),
  previous_response_id: optionalText,
  conversation: z.unknown().optional(),
  background: z.literal(false, "must be false: a background response could be neither checked nor stopped").nullish(),
});

const replySchema = z.object({
  model: optionalText,
  output: z.array(itemSchema),
  usage: z
    .object({
      input_tokens: tokenCount,
      output_tokens: tokenCount,
      input_tokens_details: z.object({ cached_tokens: tokenCount }).nullish(),
    })
    .nullish(),
});

const eventSchema = z.object({
  type: z.string().default("error"),
  output_index: z.int().optional(),
  item: itemSchema.optional(),
  delta: z.unknown().optional(),
  response: replySchema.partial().optional(),
});

/** Whatever the client must run has a `call_id`: functions, custom tools, shells, patches and computer use. */
function callsOf(item: ResponseItem): ToolCall[] {
  if (!item.call_id || !item.type?.endsWith("_call")) return [];
  const args = item.arguments ?? item.input ?? item.action ?? item.actions ?? item.operation ?? {};
  return [{ id: item.call_id, tool: item.name ?? item.type.replace(/_call$/, ""), args }];
}

function itemsOf(item: ResponseItem): Item[] {
  if (item.type?.endsWith("_call_output")) {
    const callId = item.call_id ?? item.id ?? "";
    return [{ kind: "result", callId, text: textIn(item.output), failed: item.status === "failed" }];
  }
  if (isSystem(item)) return [];
  if (item.role === "user") return [{ kind: "user", text: textIn(item.content) }];
  return [{ kind: "model", text: textIn(item.content), calls: callsOf(item) }];
}

function replyOf({ model, output = [], usage }: Partial<z.output<typeof replySchema>>): Reply {
  return {
    model: model ?? undefined,
    text: textIn(output.filter(({ type }) => type === "message").map(({ content }) => content ?? "")),
    calls: output.flatMap(callsOf),
    usage: usage
      ? {
          inputTokens: usage.input_tokens ?? 0,
          outputTokens: usage.output_tokens ?? 0,
          cacheReadTokens: usage.input_tokens_details?.cached_tokens ?? undefined,
        }
      : undefined,
  };
}

class ResponsesStream implements StreamReader {
  readonly #calls = new Map<number | undefined, ToolCall>();
  #text = "";
  #whole: Reply = { text: "", calls: [] };

  take(data: unknown): FrameKind {
    if (data === "[DONE]") return "gated";
    const { type, output_index: index, item, delta, response } = parseReply(eventSchema, data);
    if (response) this.#whole = replyOf(response);
    if (type === "error" || type === "response.failed") return "error";
    if (type === "response.completed" || type === "response.incomplete") return "last";
    if (type === "keepalive") return "ping";
    for (const call of item ? callsOf(item) : []) this.#calls.set(index, call);
    if (typeof delta === "string") {
      const call = this.#calls.get(index);
      if (typeof call?.args === "string") call.args += delta;
      else if (type === "response.output_text.delta" || type === "response.refusal.delta") this.#text += delta;
    }
    return this.#calls.size + this.#whole.calls.length > 0 ? "gated" : "text";
  }

  /** The last event repeats the output, and a client may act on either copy. Where they differ, both need a permit. */
  reply(): Reply {
    const repeated = new Set(this.#whole.calls.map((call) => JSON.stringify(call)));
    const streamedOnly = [...this.#calls.values()].filter((call) => !repeated.has(JSON.stringify(call)));
    return { ...this.#whole, text: this.#whole.text || this.#text, calls: [...streamedOnly, ...this.#whole.calls] };
  }
}

export const responses: Protocol = {
  readRequest(body) {
    const { model, instructions, input, previous_response_id, conversation } = parse(requestSchema, body);
    const items = typeof input === "string" ? [{ role: "user", content: input }] : (input ?? []);
    return {
      model,
      systemPrompt: textIn([instructions ?? "", ...items.filter(isSystem).map(({ content }) => content ?? "")]),
      items: items.flatMap(itemsOf),
      continues: previous_response_id ?? (conversation ? JSON.stringify(conversation) : undefined),
      readStream: () => new ResponsesStream(),
    };
  },
  readReply: (body) => replyOf(parseReply(replySchema, body)),
};
