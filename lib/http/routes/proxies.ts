import { z } from "zod";
import type { ProxyCall } from "@/lib/adapters/model-proxy/flight";
import {
  anthropic,
  azure,
  clientKeyOf,
  gemini,
  openai,
  type Provider,
  sendError,
} from "@/lib/adapters/model-proxy/providers";
import { passThrough, proxyModel } from "@/lib/adapters/model-proxy/serve-request";
import { proxyConversation } from "@/lib/adapters/model-proxy/stored-conversations";
import { invalid, Problem } from "@/lib/base/problem";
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
  handle: (call: ProxyCall, params: Record<string, string>) => Promise<void> = (call, { model }) =>
    passThrough(provider, call, model),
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
  proxyRoute(provider, "POST", path, summary, (call, { model }) =>
    proxyModel(provider, { protocol, model: model && plainModel(model) }, call),
  );

/** Anything else in a path could lead to another of the upstream's routes, once that has decoded it. */
function plainModel(name: string): string {
  if (!/^[\w.@-]+$/.test(name)) throw invalid("model", "must hold only letters, digits and the characters _ . @ -");
  return name;
}

const unknownRoute = () =>
  new Problem(404, "unknown_route", "Checksix does not proxy this route, since it could not check it.");

/** Batches, stored responses and the like would hand over a model's words unchecked. */
function refuseOthers(provider: Provider) {
  return (["GET", "POST"] as const).map((method) =>
    proxyRoute(provider, method, "/{...other}", "Refused: what the proxy cannot check, it does not pass on.", () => {
      throw unknownRoute();
    }),
  );
}

const modelListRoutes = (provider: Provider, base: string) => [
  proxyRoute(provider, "GET", `${base}/models`, "The models of the upstream that serves the rest."),
  proxyRoute(provider, "GET", `${base}/models/{...model}`, "One model, from the upstream that serves it."),
];

const responseRoutes = (provider: Provider, base: string) => [
  modelRoute(provider, "responses", `${base}/responses`, "OpenAI Responses, supervised."),
  modelRoute(provider, "responses", `${base}/responses/compact`, "OpenAI's compaction of a conversation, supervised."),
  proxyRoute(provider, "POST", `${base}/responses/input_tokens`, "OpenAI's token count, passed through."),
  ...CONVERSATION_ROUTES.map(([method, path, summary]) =>
    proxyRoute(provider, method, base + path, summary, (call, { id }) =>
      proxyConversation(provider, call, id, path.includes("/items")),
    ),
  ),
  ...modelListRoutes(provider, base),
];

const completionRoutes = (provider: Provider, base: string) => [
  modelRoute(provider, "chat", `${base}/chat/completions`, "OpenAI Chat Completions, supervised."),
  modelRoute(provider, "embeddings", `${base}/embeddings`, "OpenAI embeddings, charged to a run."),
];

const GEMINI_ACTIONS = new Map<string, ProtocolName>([
  ["generateContent", "generateContent"],
  ["streamGenerateContent", "generateContent"],
  ["embedContent", "embeddings"],
  ["batchEmbedContents", "embeddings"],
]);

const geminiRoutes = (base: string) => [
  proxyRoute(
    gemini,
    "POST",
    `${base}/models/{action}`,
    "Gemini's MODEL:generateContent and :streamGenerateContent, supervised. Also its embeddings and :countTokens.",
    (call, params) => {
      const [, model = "", action = ""] = /^(.*):(\w+)$/.exec(params.action ?? "") ?? [];
      const protocol = GEMINI_ACTIONS.get(action);
      if (protocol) return proxyModel(gemini, { protocol, model: plainModel(model) }, call);
      if (action === "countTokens") return passThrough(gemini, call, plainModel(model));
      throw unknownRoute();
    },
  ),
  ...modelListRoutes(gemini, base),
];

export const proxyRoutes = [
  ...completionRoutes(openai, ""),
  ...responseRoutes(openai, ""),
  // Azure's dated API, and then its v1 API.
  ...completionRoutes(azure, "/openai/deployments/{model}"),
  ...responseRoutes(azure, "/openai"),
  ...completionRoutes(azure, "/openai/v1"),
  ...responseRoutes(azure, "/openai/v1"),
  modelRoute(anthropic, "messages", "/v1/messages", "Anthropic Messages, supervised."),
  proxyRoute(anthropic, "POST", "/v1/messages/count_tokens", "Anthropic's token count, passed through."),
  ...modelListRoutes(anthropic, "/v1"),
  ...["/v1beta", "/v1"].flatMap(geminiRoutes),
  ...[openai, azure, anthropic, gemini].flatMap(refuseOthers),
];
