import { fetchJson } from "@/lib/base/call-core";
import type { Client } from "@/lib/http/client";
import { serveOnLoopback } from "./loopback";

const MODEL = "simulated-small";
const COMPLETION = {
  object: "chat.completion",
  model: MODEL,
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "This model is simulated." } }],
  usage: { prompt_tokens: 9, completion_tokens: 5 },
};

/** An agent with no SDK asks one question through the model proxy, of an upstream that always gives one answer. */
export async function askThroughProxy(url: string, admin: Client): Promise<void> {
  await admin("PUT /v1/upstreams/{name}", {
    params: { name: "openai" },
    body: { baseUrl: await serveOnLoopback(COMPLETION), provider: "simulated" },
  });
  const { key } = await admin("POST /v1/agents", { body: { name: "helpdesk" } });
  await fetchJson(url, {
    method: "POST",
    path: "/proxy/openai/v1/chat/completions",
    headers: { authorization: `Bearer ${key}` },
    body: { model: MODEL, messages: [{ role: "user", content: "Is this a real model?" }] },
  });
}
