// The providers' own client libraries, each behind one small interface.
import Anthropic from "@anthropic-ai/sdk";
import { type Content, type GenerateContentResponse, GoogleGenAI } from "@google/genai";
import OpenAI, { AzureOpenAI } from "openai";
import { MODEL } from "./wire";

interface Said {
  text: string;
  calls: { id: string; tool: string; args: unknown }[];
}

/** A conversation that keeps its own history, as an agent's loop does. */
interface Chat {
  user(text: string): void;
  result(callId: string, text: string): void;
  ask(onEvent?: (event: unknown) => void): Promise<Said>;
}

export interface ChatOptions {
  url: string;
  key: string;
  stream: boolean;
  system?: string;
  headers?: Record<string, string>;
}

const SYSTEM = "Be brief.";

const openAi = ({ url, key, headers }: ChatOptions) =>
  new OpenAI({ baseURL: `${url}/proxy/openai/v1`, apiKey: key, defaultHeaders: headers });

const azure = ({ url, key, headers }: ChatOptions) =>
  new AzureOpenAI({ endpoint: `${url}/proxy/azure`, apiKey: key, apiVersion: "2024-10-21", defaultHeaders: headers });

function chatCompletions(options: ChatOptions, client: OpenAI = openAi(options)): Chat {
  const { completions } = client.chat;
  const body = {
    model: MODEL,
    messages: [{ role: "system", content: options.system ?? SYSTEM }] as OpenAI.ChatCompletionMessageParam[],
  };
  return {
    user: (content) => body.messages.push({ role: "user", content }),
    result: (tool_call_id, content) => body.messages.push({ role: "tool", tool_call_id, content }),
    async ask(onEvent = () => {}) {
      const { choices } = await (options.stream
        ? completions.stream(body).on("chunk", onEvent).finalChatCompletion()
        : completions.create(body));
      const { message } = choices[0] as OpenAI.ChatCompletion.Choice;
      body.messages.push(message);
      const calls = (message.tool_calls ?? []).filter((call) => call.type === "function");
      return {
        text: message.content ?? "",
        calls: calls.map(({ id, function: { name, arguments: args } }) => ({ id, tool: name, args: JSON.parse(args) })),
      };
    },
  };
}

function responses(options: ChatOptions): Chat {
  const client = openAi(options).responses;
  const body = {
    model: MODEL,
    instructions: options.system ?? SYSTEM,
    input: [] as OpenAI.Responses.ResponseInputItem[],
  };
  return {
    user: (content) => body.input.push({ role: "user", content }),
    result: (call_id, output) => body.input.push({ type: "function_call_output", call_id, output }),
    async ask(onEvent = () => {}) {
      const response = await (options.stream
        ? client.stream(body).on("event", onEvent).finalResponse()
        : client.create(body));
      const output: OpenAI.Responses.ResponseOutputItem[] = response.output;
      body.input.push(...(output as typeof body.input));
      const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
      const calls = output.filter((item) => item.type === "function_call");
      return {
        text: parts.map((part) => (part.type === "output_text" ? part.text : "")).join(""),
        calls: calls.map((call) => ({ id: call.call_id, tool: call.name, args: JSON.parse(call.arguments) })),
      };
    },
  };
}

function messages({ url, key, stream, headers, system = SYSTEM }: ChatOptions): Chat {
  const client = new Anthropic({ baseURL: `${url}/proxy/anthropic`, apiKey: key, defaultHeaders: headers }).messages;
  const body = { model: MODEL, max_tokens: 100, system, messages: [] as Anthropic.MessageParam[] };
  return {
    user: (content) => body.messages.push({ role: "user", content }),
    result: (tool_use_id, content) =>
      body.messages.push({ role: "user", content: [{ type: "tool_result", tool_use_id, content }] }),
    async ask(onEvent = () => {}) {
      const { content } = await (stream
        ? client.stream(body).on("streamEvent", onEvent).finalMessage()
        : client.create(body));
      body.messages.push({ role: "assistant", content });
      const blocks: Anthropic.ContentBlock[] = content;
      return {
        text: blocks.map((block) => (block.type === "text" ? block.text : "")).join(""),
        calls: blocks
          .filter((block) => block.type === "tool_use")
          .map(({ id, name, input }) => ({ id, tool: name, args: input })),
      };
    },
  };
}

function gemini({ url, key, stream, headers, system = SYSTEM }: ChatOptions): Chat {
  const { models } = new GoogleGenAI({ apiKey: key, httpOptions: { baseUrl: `${url}/proxy/gemini`, headers } });
  const body = { model: MODEL, config: { systemInstruction: system }, contents: [] as Content[] };
  const unanswered: string[] = [];
  return {
    user: (text) => body.contents.push({ role: "user", parts: [{ text }] }),
    result(_callId, output) {
      const functionResponse = { name: unanswered.shift(), response: { output } };
      body.contents.push({ role: "user", parts: [{ functionResponse }] });
    },
    async ask(onEvent = () => {}) {
      const chunks: GenerateContentResponse[] = [];
      for await (const chunk of stream ? await models.generateContentStream(body) : [models.generateContent(body)]) {
        chunks.push(chunk);
        if (stream) onEvent(chunk);
      }
      // As the client's own chats do, it keeps each chunk as a turn.
      const contents = chunks.flatMap(({ candidates }) => candidates?.[0]?.content ?? []);
      body.contents.push(...contents);
      const parts = contents.flatMap(({ parts = [] }) => parts);
      const calls = parts.flatMap(({ functionCall }) => functionCall ?? []);
      unanswered.splice(0, unanswered.length, ...calls.map(({ name = "" }) => name));
      return {
        text: parts.map(({ text = "", thought }) => (thought ? "" : text)).join(""),
        calls: calls.map(({ name = "", args }) => ({ id: name, tool: name, args })),
      };
    },
  };
}

const client = (protocol: string, provider: string, open: (options: ChatOptions) => Chat, stream: boolean) => ({
  name: stream ? `${protocol}, streamed` : protocol,
  provider,
  stream,
  open: (options: Omit<ChatOptions, "stream">) => open({ ...options, stream }),
});

export const MODEL_CLIENTS = [
  ...[false, true].map((stream) => client("Chat Completions", "openai", chatCompletions, stream)),
  ...[false, true].map((stream) => client("Responses", "openai", responses, stream)),
  ...[false, true].map((stream) => client("Messages", "anthropic", messages, stream)),
  ...[false, true].map((stream) => client("Gemini", "gemini", gemini, stream)),
  // Its bodies are OpenAI's, so one form is enough.
  client("Chat Completions on Azure", "azure", (options) => chatCompletions(options, azure(options)), true),
];

/** For slow tests: each protocol once, streamed or not. Only `npm run test:long` tries each both ways. */
export const routineClients = (streamed: boolean) =>
  MODEL_CLIENTS.filter(({ stream }) => stream === streamed || process.env.MODE === "long");
