// One request of Checksix's own to a model, in the protocol of its upstream.
import { writeJson } from "@/lib/base/json";
import { Problem } from "@/lib/base/problem";
import type { Reply } from "@/lib/formats/providers/protocol";
import { PROTOCOLS } from "@/lib/formats/providers/protocols";
import { upstreamJson } from "@/lib/formats/providers/reply";
import type { Store } from "@/lib/ledger/store";
import { bodyOf, callUpstream, ownHeaders } from "./call-upstream";
import type { ProtocolName } from "./fields";
import { maskedAnswer, withoutChecksixKeys, withoutProviderKey } from "./provider-key";
import { servesAgent } from "./queries";
import { openUpstream, type Upstream, upstreamsView } from "./upstreams";

/** Anthropic demands a limit. The others get none, since their models differ on what it is called. */
const MAX_ANSWER_TOKENS = 1024;

export interface ChosenModel {
  upstream: Upstream;
  model: string;
}

/** With no `wanted` model, it is the first that the upstream names in full. */
export async function chooseModel(
  store: Store,
  { tags }: { tags: string[] },
  name: string,
  wanted?: string,
): Promise<ChosenModel> {
  const refusal = (message: string) => new Problem(403, "upstream_not_set", message, { layer: "gateway" });
  const stored = (await store.writer.view(upstreamsView)).find((upstream) => upstream.name === name);
  if (!stored || !servesAgent(stored, tags))
    throw refusal(`No upstream named ${name} serves this agent. An admin sets one on the Upstreams screen.`);
  const model = wanted ?? stored.models.find((glob) => !glob.includes("*"));
  if (model === undefined) throw refusal(`Neither the rule nor the upstream ${name} names a model.`);
  return { upstream: openUpstream(store, stored), model };
}

interface Prompt {
  model: string;
  instructions: string;
  data: string;
}

interface Wire {
  path(model: string): string;
  body(prompt: Prompt): object;
  reader: keyof typeof PROTOCOLS;
}

const chat: Wire = {
  path: () => "/chat/completions",
  body: ({ model, instructions, data }) => ({
    model,
    messages: [
      { role: "system", content: instructions },
      { role: "user", content: data },
    ],
  }),
  reader: "chat",
};

const WIRES: Record<ProtocolName, Wire> = {
  openai: chat,
  azure: { ...chat, path: () => "/openai/v1/chat/completions" },
  anthropic: {
    path: () => "/v1/messages",
    body: ({ model, instructions, data }) => ({
      model,
      max_tokens: MAX_ANSWER_TOKENS,
      system: instructions,
      messages: [{ role: "user", content: data }],
    }),
    reader: "messages",
  },
  gemini: {
    path: (model) => `/v1beta/models/${encodeURIComponent(model.replace(/^models\//, ""))}:generateContent`,
    body: ({ instructions, data }) => ({
      systemInstruction: { parts: [{ text: instructions }] },
      contents: [{ role: "user", parts: [{ text: data }] }],
    }),
    reader: "generateContent",
  },
};

/** In a task. */
export const writeRequest = ({ protocol, key }: Upstream, prompt: Prompt): Uint8Array =>
  new TextEncoder().encode(withoutChecksixKeys(withoutProviderKey(writeJson(WIRES[protocol].body(prompt)), key)));

/** In a task. It throws `Withheld` if the reply is none of that protocol's. */
export const readReply = ({ protocol, key }: Upstream, body: string): Reply =>
  PROTOCOLS[WIRES[protocol].reader].readReply(upstreamJson(maskedAnswer(body, key)), {});

export async function sendRequest({ upstream, model }: ChosenModel, body: Uint8Array, signal: AbortSignal) {
  const request = { method: "POST", headers: { ...ownHeaders(upstream.protocol), "content-type": "application/json" } };
  const reply = await callUpstream({ upstream, request, path: WIRES[upstream.protocol].path(model), body, signal });
  if (reply.statusCode === 200) return bodyOf(reply);
  reply.destroy();
  // Its own words could name the account, and every viewer reads these.
  const message = `The upstream ${upstream.name} answered with status ${reply.statusCode}.`;
  throw new Problem(502, "upstream_error", message, { layer: "provider" });
}
