// OpenAI Responses.
import { z } from "zod";
import { isObject, type Json } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { inContainer, type Offer, readResponsesItems } from "@/lib/formats/conversation/responses";
import { jsonField } from "@/lib/rules/fields";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { historyOf, type ModelRequest, optionalText, type Protocol } from "./protocol";
import { checked, replyOf, wholeReply } from "./reply";
import { checkItem, itemSchema } from "./responses-item";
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

function readReply(body: unknown, offer: Offer) {
  const { id, output } = checked(replySchema, body);
  output.forEach(checkItem);
  return replyOf(readResponsesItems(output, offer), "\n", id);
}

const listed = <Given>(input: string | Given[] | null | undefined) =>
  typeof input === "string" ? [{ role: "user", content: input }] : (input ?? []);

function readRequest(body: unknown): ModelRequest {
  const { model, instructions, input, tools, previous_response_id, conversation } = parse(requestSchema, body);
  const offer = { hasShell: tools?.some(isOwnShell) };
  return {
    model,
    ...historyOf(readResponsesItems([{ role: "system", content: instructions }, ...listed(input)], offer)),
    continues: previous_response_id ?? conversation ?? undefined,
    expects: offer,
  };
}

export const responses: Protocol = {
  readRequest,
  readReply: (body, offer) => wholeReply(body, openAiUsage, () => readReply(body, offer)),
  readStream: (offer) => new ResponsesStream(offer),
  withMessage: ({ input }, text) => ({ input: [...listed(input as string | Json[]), ...listed<Json>(text)] }),
};

const storedSchema = z.object({ items: z.array(jsonField).nullish() });

/** What a client adds to a conversation that OpenAI stores. */
export const storedItems: Protocol = {
  ...responses,
  readRequest: (body) => readRequest({ input: parse(storedSchema, body).items }),
};
