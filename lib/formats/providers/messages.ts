// Anthropic Messages.
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { textIn } from "@/lib/formats/conversation/content";
import { jsonField } from "@/lib/rules/fields";
import { anthropicUsage } from "@/lib/rules/provider-usage";
import { toolFailed } from "@/lib/rules/tool-failure";
import { type Block, blockSchema, callOf, checkBlock, isCall, saidIn } from "./messages-block";
import { MessagesStream } from "./messages-stream";
import { type Item, optionalText, type Protocol } from "./protocol";
import { checked, wholeReply } from "./reply";

const messageSchema = z.object({ role: z.string(), content: z.union([z.string(), z.array(blockSchema)]).optional() });
const requestSchema = z.object({
  model: z.string().optional(),
  system: jsonField.optional(),
  messages: z.array(messageSchema),
  thread: z.object({ previous_message_id: optionalText }).nullish(),
});
const replySchema = z.object({ id: optionalText, content: z.array(blockSchema) });

const callsOf = (blocks: Block[]) => blocks.filter(isCall).map(callOf);

const resultOf = (block: Block): Item => ({
  kind: "result",
  callId: block.tool_use_id ?? "",
  text: textIn(block.content),
  failed: toolFailed(block),
  running: block.status === "running",
});

function itemsOf({ role, content = [] }: z.output<typeof messageSchema>): Item[] {
  const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  if (role === "system") return [];
  if (role === "assistant") {
    const text = textIn(blocks.filter(({ type }) => !type.endsWith("tool_use")));
    return [{ kind: "model", text, said: saidIn(blocks), calls: callsOf(blocks) }];
  }
  const said = blocks.filter(({ type }) => type !== "tool_result");
  const items = blocks.filter(({ type }) => type === "tool_result").map(resultOf);
  return said.length === 0 ? items : [...items, { kind: "user", text: textIn(said) }];
}

export const messages: Protocol = {
  readRequest(body) {
    const request = parse(requestSchema, body);
    return {
      model: request.model,
      systemPrompt: textIn(request.system),
      items: request.messages.flatMap(itemsOf),
      continues: request.thread?.previous_message_id ?? undefined,
      readStream: () => new MessagesStream(),
    };
  },

  readReply: (body) =>
    wholeReply(body, anthropicUsage, () => {
      const { id, content } = checked(replySchema, body);
      content.forEach(checkBlock);
      return { text: saidIn(content), calls: callsOf(content), ids: id ? [id] : [] };
    }),
};
