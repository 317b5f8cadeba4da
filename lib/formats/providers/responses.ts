// OpenAI Responses.
import { z } from "zod";
import { isObject, type Json, writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { textIn } from "@/lib/formats/conversation/content";
import { jsonField } from "@/lib/rules/fields";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { toolFailed } from "@/lib/rules/tool-failure";
import { type Item, isSystem, optionalText, type Protocol, type ToolResult } from "./protocol";
import { checked, wholeReply } from "./reply";
import {
  type Asking,
  callsOf,
  checkItem,
  idsOf,
  inContainer,
  isOutput,
  itemSchema,
  partsOf,
  type ResponseItem,
  saidIn,
} from "./responses-item";
import { ResponsesStream } from "./responses-stream";

const requestSchema = z.object({
  model: z.string().optional(),
  input: z.union([z.string(), z.array(itemSchema)]).nullish(),
  instructions: jsonField.optional(),
  tools: z.array(jsonField).nullish(),
  previous_response_id: optionalText,
  conversation: z.union([z.string(), z.object({ id: z.string() }).transform(({ id }) => id)]).nullish(),
  background: z.literal(false, "must be false: a background response could be neither checked nor stopped").nullish(),
});

const replySchema = z.object({ id: optionalText, output: z.array(itemSchema) });

const isOwnShell = (tool: Json): boolean => isObject(tool) && tool.type === "shell" && !inContainer(tool.environment);

/** A tool search answers with definitions, which the model reads as it would any result. */
const outputOf = ({ output, result, tools }: ResponseItem): string =>
  tools ? writeJson(tools) : textIn(output ?? result);

/** The call goes on once it is approved, since that is when OpenAI runs it. */
function approvalOf({ approval_request_id, approve, reason }: ResponseItem, ran: Set<unknown>): ToolResult {
  const callId = approval_request_id ?? "";
  const text = textIn([`The client ${approve ? "approved" : "declined"} this call.`, reason ?? ""]);
  return { kind: "result", callId, text, failed: !approve, running: Boolean(approve), isApproval: !ran.has(callId) };
}

function itemsOf(input: ResponseItem[], asking: Asking): Item[] {
  const hosted = new Set<ResponseItem["call_id"]>();
  const ran = new Set(input.filter(({ type }) => type === "mcp_call").map((item) => item.approval_request_id));
  return input.flatMap((item): Item[] => {
    if (item.type === "mcp_approval_response") return [approvalOf(item, ran)];
    if (isOutput(item)) {
      const text = outputOf(item);
      // What OpenAI ran itself came in the model's reply, and answers no permit.
      const isHosted =
        hosted.has(item.call_id) || (item.execution === "server" && item.type !== "function_call_output");
      if (isHosted) return [{ kind: "model", text, said: "", calls: [], ids: idsOf(item) }];
      return [{ kind: "result", callId: item.call_id ?? item.id ?? "", text, failed: toolFailed(item) }];
    }
    if (isSystem(item)) return [];
    if (item.role === "user") return [{ kind: "user", text: textIn(item.content) }];
    const calls = callsOf(item, asking);
    if (calls.length > 0) hosted.delete(item.call_id);
    else if (item.call_id) hosted.add(item.call_id);
    const text = textIn([item.content ?? "", item.output ?? ""]);
    return [{ kind: "model", text, said: saidIn([item]), calls, ids: idsOf(item) }];
  });
}

export const responses: Protocol = {
  readRequest(body) {
    const { model, instructions, input, tools, previous_response_id, conversation } = parse(requestSchema, body);
    const items: ResponseItem[] = typeof input === "string" ? [{ role: "user", content: input }] : (input ?? []);
    const asking = { hasShell: tools?.some(isOwnShell) };
    return {
      ...asking,
      model,
      systemPrompt: textIn([instructions ?? "", ...items.filter(isSystem).map(({ content }) => content ?? "")]),
      items: itemsOf(items, asking),
      continues: previous_response_id ?? conversation ?? undefined,
      readStream: () => new ResponsesStream(asking),
    };
  },

  readReply: (body, asking: Asking = {}) =>
    wholeReply(body, openAiUsage, () => {
      const { id, output } = checked(replySchema, body);
      output.forEach(checkItem);
      const calls = output.flatMap((item) => callsOf(item, asking));
      return { text: saidIn(output), calls, ...partsOf(id, output) };
    }),
};
