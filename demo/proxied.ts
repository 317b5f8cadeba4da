import { callCore } from "@/lib/base/call-core";
import type { Admin } from "./admin";
import { serveOnLoopback } from "./loopback";

const MODEL = "simulated-small";
const COMPLETION = {
  object: "chat.completion",
  model: MODEL,
  choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content: "This model is simulated." } }],
  usage: { prompt_tokens: 9, completion_tokens: 5 },
};

/** An agent with no SDK asks one question through the model proxy, of an upstream that always gives one answer. */
export async function askThroughProxy(url: string, admin: Admin): Promise<void> {
  await admin("PUT", "/v1/upstreams/openai", { baseUrl: await serveOnLoopback(COMPLETION), provider: "simulated" });
  const { key } = await admin<{ key: string }>("POST", "/v1/agents", { name: "helpdesk" });
  await callCore(url, {
    method: "POST",
    path: "/proxy/openai/v1/chat/completions",
    headers: { authorization: `Bearer ${key}` },
    body: { model: MODEL, messages: [{ role: "user", content: "Is this a real model?" }] },
  });
}
