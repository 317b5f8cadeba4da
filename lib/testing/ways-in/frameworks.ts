// One agent on each real framework, streamed and not, behind one interface.
import type { Checksix, Run } from "@checksix/sdk";
import { type LangChainOptions, supervised as supervisedOptions } from "@checksix/sdk/langchain";
import { supervised as supervisedRunner } from "@checksix/sdk/openai-agents";
import { type BaseMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { tool as langChainTool, type ToolRuntime } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, MemorySession, OpenAIProvider, setTracingDisabled, tool } from "@openai/agents";
import { createAgent } from "langchain";
import OpenAI from "openai";
import { MODEL } from "./wire";

// It would send traces to OpenAI.
setTracingDisabled(true);

/** Any provider that speaks OpenAI's protocols, the model proxy included. */
export interface Endpoint {
  url: string;
  key?: string;
}

export type Tools = Record<string, (args: unknown, call: { signal?: AbortSignal; id?: string }) => unknown>;

export interface Spec {
  by: Checksix | Run;
  model: Endpoint;
  system?: string;
  tools?: Tools;
  options?: LangChainOptions;
  /** Gets each piece of streamed text. */
  onText?(text: string): void;
}

/** `told` is what the model read of each call so far. */
type Ask = (prompt: string) => Promise<{ text: string; told: string[] }>;

const ANY_ARGS = { type: "object" as const, properties: {}, required: [], additionalProperties: true as const };

export const chatModel = ({ url, key = "key" }: Endpoint, useResponsesApi = false) =>
  new ChatOpenAI({ model: MODEL, apiKey: key, configuration: { baseURL: url }, maxRetries: 0, useResponsesApi });

export const langChainTools = (tools: Tools = {}) =>
  Object.entries(tools).map(([name, work]) =>
    langChainTool(async (args, { signal, toolCallId: id }: ToolRuntime) => work(args, { signal, id }), {
      name,
      schema: ANY_ARGS,
    }),
  );

export const openAiClient = ({ url, key = "key" }: Endpoint, fetch?: typeof globalThis.fetch) =>
  new OpenAI({ baseURL: url, apiKey: key, maxRetries: 0, fetch });

export const agentsTools = (tools: Tools = {}) =>
  Object.entries(tools).map(([name, work]) =>
    tool({
      name,
      description: name,
      parameters: ANY_ARGS,
      strict: false,
      execute: (args, _context, details) => work(args, { signal: details?.signal, id: details?.toolCall?.callId }),
      errorFunction: (_context, error) => String(error),
    }),
  );

/** Keeps the conversation itself, under one thread. */
function inLangChain(answer: (messages: BaseMessage[], config: object) => Promise<BaseMessage[]>): { ask: Ask } {
  let messages: BaseMessage[] = [];
  const config = { configurable: { thread_id: crypto.randomUUID() } };
  return {
    async ask(prompt) {
      messages = await answer([...messages, new HumanMessage(prompt)], config);
      return {
        text: messages.at(-1)?.text ?? "",
        told: messages.filter(ToolMessage.isInstance).map(({ text }) => text),
      };
    },
  };
}

const openAiAgents = (stream: boolean) => ({
  name: `OpenAI Agents${stream ? ", streamed" : ""}`,
  wire: "Responses",
  stream,
  open({ by, model, system, tools, options, onText }: Spec): { ask: Ask } {
    const agent = new Agent({ name: "writer", instructions: system, model: MODEL, tools: agentsTools(tools) });
    const modelProvider = new OpenAIProvider({ openAIClient: openAiClient(model) });
    const [runner, session] = [supervisedRunner([[agent, by]], { ...options, modelProvider }), new MemorySession()];
    async function streamed(prompt: string) {
      const result = await runner.run(agent, prompt, { session, stream: true });
      for await (const text of result.toTextStream()) onText?.(text);
      await result.completed;
      return result;
    }
    return {
      async ask(prompt) {
        const { finalOutput = "", history } = await (stream
          ? streamed(prompt)
          : runner.run(agent, prompt, { session }));
        const told = history.flatMap((item) => (item.type === "function_call_result" ? Object(item.output).text : []));
        return { text: finalOutput, told };
      },
    };
  },
});

export const FRAMEWORKS = [
  {
    name: "LangChain",
    wire: "Responses",
    stream: false,
    open({ by, model, system: systemPrompt, tools, options }: Spec) {
      const given = { model: chatModel(model, true), tools: langChainTools(tools), systemPrompt };
      const agent = createAgent(supervisedOptions(by, given, options));
      return inLangChain(async (messages, config) => (await agent.invoke({ messages }, config)).messages);
    },
  },
  {
    name: "LangGraph, streamed",
    wire: "Chat Completions",
    stream: true,
    open({ by, model, system: prompt, tools, options, onText }: Spec) {
      const given = { llm: chatModel(model), tools: langChainTools(tools), prompt };
      const agent = createReactAgent(supervisedOptions(by, given, options));
      return inLangChain(async (messages, config) => {
        for await (const [mode, data] of await agent.stream(
          { messages },
          { ...config, streamMode: ["messages", "values"] },
        ))
          if (mode === "values") messages = data.messages;
          else if (data[0].type === "ai" && data[0].text) onText?.(data[0].text);
        return messages;
      });
    },
  },
  openAiAgents(false),
  openAiAgents(true),
];
