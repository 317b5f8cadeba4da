import {
  type AgentInputItem,
  type ModelRequest as Asked,
  type Model,
  type ModelResponse,
  OpenAIResponsesModel,
  OpenAIResponsesWSModel,
  type RunConfig,
  type StreamEvent,
} from "@openai/agents";
import { enclosingTool } from "../adapter/handoff.js";
import { type Asking, generate, iterate, type ModelRequest } from "../adapter/model-call.js";
import type { Item } from "../adapter/reading.js";
import { Reply, withoutMedia } from "../adapter/reply.js";
import { ChecksixError } from "../errors.js";
import { type Frame, frames } from "./frame.js";

const supervisedModels = new WeakSet<Model>();

const textOf = (content: string | object[], separator = ""): string =>
  typeof content === "string"
    ? content
    : content.flatMap((part) => Object(part).text ?? Object(part).refusal ?? []).join(separator);

/** What the model reads of a tool's output. */
export function outputOf(output: unknown): unknown {
  const parts = [output].flat();
  const isText = parts.every((part) => /^(?:input_)?text$/.test(Object(part).type) && Object(part).text !== undefined);
  if (isText && parts.length > 0) return textOf(parts as object[], "\n");
  return parts.some((part) => /image|file|screenshot/.test(Object(part).type)) ? withoutMedia(output) : output;
}

function itemsOf({ systemInstructions = "", input }: Asked): Item[] {
  const items = (typeof input === "string" ? [{ role: "user", content: input } as const] : input).flatMap(
    (item): Item[] => {
      if ("role" in item) return [{ role: item.role, content: textOf(item.content, item.role === "user" ? "\n" : "") }];
      if (item.type === "function_call")
        return [{ role: "call", id: item.callId, tool: item.name, args: item.arguments }];
      if (item.type !== "function_call_result") return [];
      const { output, callId } = item;
      const text = textOf(typeof output === "string" ? output : [output].flat(), "\n");
      return [{ role: "tool", content: outputOf(output) as string | object, text, callId }];
    },
  );
  return [{ role: "system", content: systemInstructions }, ...items];
}

const sumOf = (details: Record<string, number>[] | Record<string, number> | undefined, name: string) =>
  [details ?? []].flat().reduce((sum, each) => sum + (each[name] ?? 0), 0) || undefined;

type Done = Extract<StreamEvent, { type: "response_done" }>["response"];

function fill(reply: Reply, frame: Frame, response: ModelResponse | Done): void {
  const { output, usage, providerData } = response;
  reply.id = "id" in response ? response.id : response.responseId;
  reply.text = "";
  frame.calls = new Map();
  for (const item of output as AgentInputItem[]) {
    if ("role" in item) reply.text += textOf(item.content);
    else if (item.type === "hosted_tool_call") {
      const found = item.output ?? item.providerData?.results ?? item.providerData?.outputs;
      if (found) reply.addFound(found);
    } else if (item.type === "function_call") {
      reply.addCall(item.callId, item.name, item.arguments);
      frame.note(item);
      if (!frame.calls.has(item.name)) frame.calls.set(item.name, item.callId);
    } else if (item.type?.endsWith("_call")) reply.addCall(Object(item).callId, item.type.replace(/_call$/, ""), "");
  }
  if (typeof providerData?.model === "string") reply.model = providerData.model;
  reply.used = {
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    tokens: usage.totalTokens,
    cacheReadTokens: sumOf(usage.inputTokensDetails, "cached_tokens"),
    cacheWriteTokens: sumOf(usage.inputTokensDetails, "cache_write_tokens"),
  };
}

/** The framework has no way to refuse a handoff, so it records one to the same agent. The model reads the denial. */
function withRefusals(asked: Asked, { refusals }: Frame): Asked {
  if (refusals.size === 0 || typeof asked.input === "string") return asked;
  const input = asked.input.map((item) => {
    const text = item.type === "function_call_result" && refusals.get(item.callId);
    return text ? ({ ...item, output: { type: "text", text } } as AgentInputItem) : item;
  });
  return { ...asked, input };
}

function prepare(model: Model, name: string | undefined, frame: Frame, given: Asked) {
  try {
    const [member, asked] = [frame.current, withRefusals(given, frame)];
    const provider = model.constructor.name.startsWith("OpenAI") ? "openai" : undefined;
    const request: ModelRequest = {
      items: itemsOf(asked),
      continues: asked.previousResponseId ?? asked.conversationId,
      signal: asked.signal,
      newReply: () => new Reply([asked.systemInstructions, asked.input, asked.tools], provider, name),
    };
    // The other models would put the headers in the request's body.
    const takesHeaders = model instanceof OpenAIResponsesModel && !(model instanceof OpenAIResponsesWSModel);
    const askedOf = ({ signal, headers }: Asking): Asked => {
      if (!takesHeaders) return { ...asked, signal };
      const { extra_headers, extraHeaders, ...others } = asked.modelSettings.providerData ?? {};
      const providerData = { ...others, extra_headers: { ...headers, ...(extra_headers ?? extraHeaders) } };
      return { ...asked, signal, modelSettings: { ...asked.modelSettings, providerData } };
    };
    return { member, request, askedOf };
  } catch (error) {
    const tool = enclosingTool();
    if (tool && error instanceof ChecksixError) tool.failure ??= error;
    throw error;
  }
}

/** Outside a supervised run, it is the model itself. */
export function supervisedModel(model: Model, name?: string): Model {
  if (supervisedModels.has(model)) return model;
  const own: Model = {
    async getResponse(asked) {
      const frame = frames.getStore();
      if (!frame) return model.getResponse(asked);
      const { member, request, askedOf } = prepare(model, name, frame, asked);
      const { result } = await generate(member, request, async (asking) => {
        const response = await model.getResponse(askedOf(asking));
        fill(asking.reply, frame, response);
        return response;
      });
      return result;
    },
    async *getStreamedResponse(asked) {
      const frame = frames.getStore();
      if (!frame) return yield* model.getStreamedResponse(asked);
      const { member, request, askedOf } = prepare(model, name, frame, asked);
      yield* iterate<StreamEvent>(member, request, (asking) => model.getStreamedResponse(askedOf(asking)), {
        holdText: frame.setting.options.holdText,
        add(reply, event) {
          if (event.type === "output_text_delta") reply.text += event.delta;
          if (event.type === "response_done") fill(reply, frame, event.response);
          return event.type === "response_done";
        },
      });
    },
  };
  const supervised = new Proxy(model, {
    get(target, key) {
      const value = Reflect.get(key === "getResponse" || key === "getStreamedResponse" ? own : target, key);
      return typeof value === "function" && key !== "constructor" ? value.bind(target) : value;
    },
  });
  supervisedModels.add(supervised);
  return supervised;
}

export function withSupervisedModels(given: Partial<RunConfig>): Partial<RunConfig> {
  const config = { ...given };
  const { model, modelProvider } = given;
  if (typeof model === "object") config.model = supervisedModel(model);
  if (modelProvider)
    config.modelProvider = {
      getModel: async (name) => supervisedModel(await modelProvider.getModel(name), name || undefined),
    };
  return config;
}
