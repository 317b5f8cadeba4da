// What clients make of the bytes of an answer. The providers' own libraries and the AI SDK do the joining.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { MODEL } from "./wire";

interface Runnable {
  tool: string;
  args: unknown;
}

/** One way to read an answer. A client that fails part-way may already have run what it had by then. */
type View = Runnable[];

const named = (namespace: unknown, name: unknown) => (namespace ? `${namespace}.${name}` : String(name));

function parsed(args: unknown): unknown {
  try {
    return typeof args === "string" ? JSON.parse(args || "{}") : args;
  } catch {
    return args;
  }
}

const serving = (body: string, stream: boolean) => ({
  apiKey: "none",
  maxRetries: 0,
  logLevel: "off" as const,
  fetch: async () =>
    new Response(body, { headers: { "content-type": stream ? "text/event-stream" : "application/json" } }),
});

const chatCalls = (message: Partial<OpenAI.ChatCompletionMessage> | undefined): View =>
  [
    ...Object.values(message?.tool_calls ?? []).map((call) => "function" in call && call.function),
    message?.function_call,
  ]
    .filter((call) => typeof call === "object" && call !== null)
    .map((call) => ({ tool: named("namespace" in call && call.namespace, call.name), args: parsed(call.arguments) }));

async function chat(body: string, stream: boolean): Promise<View[]> {
  const { completions } = new OpenAI(serving(body, stream)).chat;
  const asking = { model: MODEL, messages: [] };
  if (!stream) return [(await completions.create(asking)).choices.flatMap(({ message }) => chatCalls(message))];
  let joined: View = [];
  // Python's client adds up names too, where this one keeps the last.
  const added = new Map<string, { tool: string; args: string }>();
  await completions
    .stream(asking)
    .on("chunk", ({ choices }, snapshot) => {
      joined = Object.values(snapshot.choices).flatMap(({ message }) =>
        chatCalls(message as OpenAI.ChatCompletionMessage),
      );
      for (const { index: choice, delta } of choices)
        for (const { index, function: part } of delta?.tool_calls ?? []) {
          const { tool = "", args = "" } = added.get(`${choice} ${index}`) ?? {};
          added.set(`${choice} ${index}`, { tool: tool + (part?.name ?? ""), args: args + (part?.arguments ?? "") });
        }
    })
    .done()
    .catch(() => {});
  return [joined, [...added.values()].map(({ tool, args }) => ({ tool, args: parsed(args) }))];
}

/** An item of a kind that is not known here counts as a call, since a newer client may run it. */
const itemCalls = (items: object[]): View =>
  (items as Record<string, unknown>[])
    .filter(({ type }) => type !== "message" && type !== "reasoning")
    // A server may open a call before it knows the name, and until then there is nothing to run.
    .filter(({ type, name }) => type !== "function_call" || name)
    .map((item) => ({
      tool: named(item.type === "mcp_approval_request" ? item.server_label : item.namespace, item.name),
      args: parsed(item.arguments),
    }));

async function responses(body: string, stream: boolean): Promise<View[]> {
  const client = new OpenAI(serving(body, stream)).responses;
  if (!stream) return [itemCalls((await client.create({})).output)];
  const [asDone, asSpelled, opened]: [View, View, Map<number, object>] = [[], [], new Map()];
  try {
    for await (const event of await client.create({ stream: true })) {
      if (event.type === "response.output_item.added") opened.set(event.output_index, event.item);
      if (event.type === "response.output_item.done") asDone.push(...itemCalls([event.item]));
      if (event.type === "response.function_call_arguments.done")
        asSpelled.push(...itemCalls([{ ...opened.get(event.output_index), arguments: event.arguments }]));
    }
  } catch {
    // The calls so far stand.
  }
  const final = await client
    .stream({})
    .finalResponse()
    .catch(() => undefined);
  return [itemCalls(final?.output ?? []), asDone, asSpelled];
}

const blockCalls = (blocks: object[]): View =>
  (blocks as Record<string, unknown>[])
    .filter(({ type }) => type !== "text")
    .map((block) => ({ tool: named(block.toolset_name, block.name), args: block.input }));

async function messages(body: string, stream: boolean): Promise<View[]> {
  const client = new Anthropic(serving(body, stream)).messages;
  const asking = { model: MODEL, max_tokens: 1, messages: [] };
  if (!stream) return [blockCalls((await client.create(asking)).content)];
  let joined: View = [];
  await client
    .stream(asking)
    .on("streamEvent", (_, { content }) => {
      joined = blockCalls(content);
    })
    .done()
    .catch(() => {});
  return [joined];
}

async function gemini(body: string, stream: boolean): Promise<View[]> {
  const { apiKey, fetch } = serving(body, stream);
  const [{ models }, calls] = [new GoogleGenAI({ apiKey, httpOptions: { fetch } }), [] as View];
  const asking = { model: MODEL, contents: "Hello" };
  try {
    for await (const { candidates = [] } of stream
      ? await models.generateContentStream(asking)
      : [models.generateContent(asking)])
      for (const { functionCall } of candidates.flatMap(({ content }) => content?.parts ?? []))
        if (functionCall) calls.push({ tool: String(functionCall.name), args: functionCall.args });
  } catch {
    // The calls so far stand.
  }
  return [calls];
}

type Settings = { baseURL?: string; apiKey: string; fetch?: typeof fetch };
type AiModel = (settings: Settings) => ReturnType<ReturnType<typeof createAnthropic>>;

async function aiSdk(model: ReturnType<AiModel>, stream: boolean): Promise<View> {
  const calls: View = [];
  try {
    const parts = stream
      ? (await model.doStream({ prompt: [] })).stream
      : (await model.doGenerate({ prompt: [] })).content;
    for await (const part of parts)
      if (part.type === "tool-call" && !part.providerExecuted)
        calls.push({ tool: part.toolName, args: parsed(part.input) });
  } catch {
    // The calls so far stand.
  }
  return calls;
}

const proxied = (provider: string, wire: string, own: typeof chat, aiModel: AiModel) => ({
  baseUrl: `/proxy/${provider}/v1`,
  path: `/proxy/${provider}${wire}`,
  wire,
  aiModel,
  /** The first is what the provider's own client ends with. */
  assemble: async (body: string, stream: boolean): Promise<View[]> => [
    ...(await own(body, stream)),
    await aiSdk(aiModel(serving(body, stream)), stream),
  ],
});

/** Its path says whether a reply is streamed, but the proxy goes by what the upstream answers. */
export const GEMINI = {
  path: `/proxy/gemini/v1beta/models/${MODEL}:generateContent`,
  wire: ":generateContent",
  assemble: gemini,
};

export const PROXIED = {
  chat: proxied("openai", "/v1/chat/completions", chat, (settings) => createOpenAI(settings).chat(MODEL)),
  responses: proxied("openai", "/v1/responses", responses, (settings) => createOpenAI(settings).responses(MODEL)),
  messages: proxied("anthropic", "/v1/messages", messages, (settings) => createAnthropic(settings)(MODEL)),
};
