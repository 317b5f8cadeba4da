import { parse } from "@/lib/common/parse";
import { Problem } from "@/lib/common/problem";
import { chat } from "@/lib/proxies/protocols/chat";
import { messages } from "@/lib/proxies/protocols/messages";
import { responses } from "@/lib/proxies/protocols/responses";
import { listUpstreams } from "@/lib/proxies/queries";
import { protocolField, upstreamSchema } from "@/lib/proxies/upstream-fields";
import { removeUpstream, setUpstream } from "@/lib/proxies/upstreams";
import { passThrough, proxyModel } from "../proxies/model-proxy";
import { anthropic, clientKeyOf, openai, type Provider, sendError } from "../proxies/providers";
import { type Call, type Route, route } from "../route";

function proxyRoute(
  provider: Provider,
  method: Route["method"],
  path: string,
  summary: string,
  handle: (call: Call<"agent">) => unknown = (call) => passThrough(provider, call),
): Route {
  return route({
    method,
    path: provider.prefix + path,
    access: "agent",
    summary,
    secretOf: clientKeyOf,
    sendProblem: (response, problem) => sendError(provider, response, problem),
    handle,
  });
}

/** Batches, stored responses and the like would hand over a model's words unchecked. */
function refuseOthers(provider: Provider): Route[] {
  return (["GET", "POST"] as const).map((method) =>
    proxyRoute(provider, method, "/{...other}", "Refused: what the proxy cannot check, it does not pass on.", () => {
      throw new Problem(404, "unknown_route", "Checksix does not proxy this route, since it could not check it.");
    }),
  );
}

export const proxyRoutes = [
  proxyRoute(openai, "POST", "/chat/completions", "OpenAI Chat Completions, supervised.", (call) =>
    proxyModel(openai, chat, call),
  ),
  proxyRoute(openai, "POST", "/responses", "OpenAI Responses, supervised.", (call) =>
    proxyModel(openai, responses, call),
  ),
  proxyRoute(openai, "POST", "/responses/input_tokens", "OpenAI's token count, passed through."),
  proxyRoute(openai, "POST", "/embeddings", "OpenAI embeddings, passed through."),
  proxyRoute(openai, "GET", "/models", "The OpenAI upstream's models."),
  ...refuseOthers(openai),
  proxyRoute(anthropic, "POST", "/v1/messages", "Anthropic Messages, supervised.", (call) =>
    proxyModel(anthropic, messages, call),
  ),
  proxyRoute(anthropic, "POST", "/v1/messages/count_tokens", "Anthropic's token count, passed through."),
  proxyRoute(anthropic, "GET", "/v1/models", "The Anthropic upstream's models."),
  ...refuseOthers(anthropic),
  route({
    method: "GET",
    path: "/v1/upstreams",
    access: "admin",
    summary: "Where the model proxy sends requests. Keys are never shown.",
    handle: async ({ core }) => ({ upstreams: await listUpstreams(core.db) }),
  }),
  route({
    method: "PUT",
    path: "/v1/upstreams/{protocol}",
    access: "admin",
    summary: "Set the address and key of the `openai` or `anthropic` upstream.",
    body: upstreamSchema,
    handle: ({ core, caller, params, body }) =>
      setUpstream(core, caller.actor, parse(protocolField, params.protocol), body),
  }),
  route({
    method: "DELETE",
    path: "/v1/upstreams/{protocol}",
    access: "admin",
    summary: "Remove an upstream and its key.",
    handle: ({ core, caller, params }) => removeUpstream(core, caller.actor, parse(protocolField, params.protocol)),
  }),
];
