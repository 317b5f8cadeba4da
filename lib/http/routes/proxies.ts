import { z } from "zod";
import type { ProxyCall } from "@/lib/adapters/model-proxy/flight";
import { anthropic, clientKeyOf, openai, type Provider, sendError } from "@/lib/adapters/model-proxy/providers";
import { passThrough, proxyModel } from "@/lib/adapters/model-proxy/serve-request";
import { proxyConversation } from "@/lib/adapters/model-proxy/stored-conversations";
import { Problem } from "@/lib/base/problem";
import type { ProtocolName } from "@/lib/formats/providers/protocols";
import { type Method, route } from "../route";

/** A URL resolves these, so the request would reach another of the upstream's routes. */
const LEAVES_ROUTE = /\\|(?:^|\/)\.\.?(?:[/#]|$)/;
const paramsSchema = z.record(
  z.string(),
  z.string().refine((value) => !LEAVES_ROUTE.test(value), "must hold no backslash, and no part that is . or .."),
);

const CONVERSATION_ROUTES = [
  ["POST", "/conversations", "Start a conversation that OpenAI stores. Its items are checked."],
  ["GET", "/conversations/{id}", "Read a stored conversation."],
  ["POST", "/conversations/{id}", "Change a stored conversation's metadata."],
  ["DELETE", "/conversations/{id}", "Delete a stored conversation."],
  ["GET", "/conversations/{id}/items", "List a stored conversation's items, less those that were withheld."],
  ["POST", "/conversations/{id}/items", "Add items to a stored conversation. They are checked."],
  ["GET", "/conversations/{id}/items/{item}", "Read a stored item, unless it was withheld."],
  ["DELETE", "/conversations/{id}/items/{item}", "Delete a stored item."],
] as const;

function proxyRoute(
  provider: Provider,
  method: Method,
  path: string,
  summary: string,
  handle: (call: ProxyCall, params: Record<string, string>) => Promise<void> = (call) => passThrough(provider, call),
) {
  return route(`${method} ${provider.prefix}${path}`, {
    access: "agent",
    summary,
    params: paramsSchema,
    sends: { mediaTypes: ["application/json", "text/event-stream"] },
    secretOf: clientKeyOf,
    sendProblem: (response, problem) => sendError(provider, response, problem),
    handle: (call) => handle(call, call.params),
  });
}

const modelRoute = (provider: Provider, protocol: ProtocolName, path: string, summary: string) =>
  proxyRoute(provider, "POST", path, summary, (call) => proxyModel(provider, { protocol }, call));

/** Batches, stored responses and the like would hand over a model's words unchecked. */
function refuseOthers(provider: Provider) {
  return (["GET", "POST"] as const).map((method) =>
    proxyRoute(provider, method, "/{...other}", "Refused: what the proxy cannot check, it does not pass on.", () => {
      throw new Problem(404, "unknown_route", "Checksix does not proxy this route, since it could not check it.");
    }),
  );
}

export const proxyRoutes = [
  modelRoute(openai, "chat", "/chat/completions", "OpenAI Chat Completions, supervised."),
  modelRoute(openai, "responses", "/responses", "OpenAI Responses, supervised."),
  modelRoute(openai, "responses", "/responses/compact", "OpenAI's compaction of a conversation, supervised."),
  proxyRoute(openai, "POST", "/responses/input_tokens", "OpenAI's token count, passed through."),
  proxyRoute(openai, "POST", "/embeddings", "OpenAI embeddings, charged to a run.", (call) =>
    proxyModel(openai, { protocol: "embeddings" }, call, "embeddings"),
  ),
  ...CONVERSATION_ROUTES.map(([method, path, summary]) =>
    proxyRoute(openai, method, path, summary, (call, { id }) => proxyConversation(call, id, path.includes("/items"))),
  ),
  proxyRoute(openai, "GET", "/models", "The OpenAI upstream's models."),
  proxyRoute(openai, "GET", "/models/{...id}", "One of the OpenAI upstream's models."),
  ...refuseOthers(openai),
  modelRoute(anthropic, "messages", "/v1/messages", "Anthropic Messages, supervised."),
  proxyRoute(anthropic, "POST", "/v1/messages/count_tokens", "Anthropic's token count, passed through."),
  proxyRoute(anthropic, "GET", "/v1/models", "The Anthropic upstream's models."),
  proxyRoute(anthropic, "GET", "/v1/models/{...id}", "One of the Anthropic upstream's models."),
  ...refuseOthers(anthropic),
];
