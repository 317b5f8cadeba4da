// The adapter for LangChain and LangGraph. It is a separate entry, so that only those who import it need them.
import { AsyncLocalStorage } from "node:async_hooks";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { ToolMessage } from "@langchain/core/messages";
import { RunnableBinding } from "@langchain/core/runnables";
import { isGraphBubbleUp } from "@langchain/langgraph";
import type { ToolNode } from "@langchain/langgraph/prebuilt";
import { endsLoop } from "./adapter/supervision.js";
import type { Supervisor } from "./adapter/task.js";
import { ChecksixError, DeniedError } from "./errors.js";
import { type ModelSetting, SupervisedModel } from "./langchain/model.js";
import { enrol } from "./langchain/tasks.js";
import { HaltingToolNode } from "./langchain/tool-node.js";
import { isSupervised, isTool, type LangChainOptions, supervisedInvoke, supervisedTool } from "./langchain/tools.js";

export type { HeldCall, LangChainOptions } from "./langchain/tools.js";

/** The options of `createAgent`, `createReactAgent` or `createSupervisor`. */
type AgentOptions = ({ model: unknown } | { llm: unknown }) & { tools?: unknown };

interface KnownOptions {
  model?: unknown;
  llm?: unknown;
  tools?: unknown[] | ToolNode;
  agents?: unknown;
  middleware?: { wrapToolCall?: unknown }[];
  version?: string;
}

interface ToolRequest {
  tool?: unknown;
  toolCall: { id?: string; name: string };
  runtime: { signal?: AbortSignal };
}

function supervisedModel(model: unknown, setting: ModelSetting): unknown {
  if (typeof model === "function") return async (...args: unknown[]) => supervisedModel(await model(...args), setting);
  if (RunnableBinding.isRunnableBinding(model)) {
    const { bound, kwargs, config, configFactories } = model;
    return new RunnableBinding({
      bound: supervisedModel(bound, setting) as typeof bound,
      kwargs,
      config,
      configFactories,
    });
  }
  if (typeof Object(model).getLsParams === "function") return new SupervisedModel(model as BaseChatModel, setting);
  throw new ChecksixError(
    "Give `supervised` a chat model. Add retries, fallbacks and pipes to the one that it returns.",
  );
}

/** Of the model call in progress: the halt or denial that ended it. */
const modelCalls = new AsyncLocalStorage<{ ending?: unknown }>();

/** It comes first, since middleware that retries a model would make a reply of a halt, or ask again after a denial. */
const RETHROWING = {
  name: "ChecksixEndings",
  wrapModelCall(request: object, handler: (request: object) => unknown) {
    const call: { ending?: unknown } = {};
    return modelCalls
      .run(call, async () => handler(request))
      .finally(() => {
        if (call.ending) throw call.ending;
      });
  },
};

/** It comes last, so that it sees the model and the call that the other middleware settled on. */
function middlewareFor({ by, options }: ModelSetting, { middleware = [], version }: KnownOptions) {
  // Any `wrapToolCall` makes a tool's error end the run. Until this one was added, the model read it.
  const showsErrors = !middleware.some(({ wrapToolCall }) => wrapToolCall);
  return {
    name: "Checksix",
    async wrapModelCall(request: { model: unknown }, handler: (request: object) => unknown) {
      const call = modelCalls.getStore() ?? {};
      if (call.ending) throw call.ending;
      try {
        return await handler({ ...request, model: supervisedModel(request.model, { by, options }) });
      } catch (error) {
        if (endsLoop(error) || error instanceof DeniedError) call.ending = error;
        throw error;
      }
    },
    async wrapToolCall(request: ToolRequest, handler: (request: object) => unknown) {
      try {
        const tool = supervisedTool(by, request.tool, { ...options, runsAlone: version !== "v1" });
        return await handler({ ...request, tool });
      } catch (error) {
        if (!showsErrors || endsLoop(error) || isGraphBubbleUp(error as Error) || request.runtime.signal?.aborted)
          throw error;
        const { id = "", name } = request.toolCall;
        return new ToolMessage({
          content: `${error}\n Please fix your mistakes.`,
          status: "error",
          name,
          tool_call_id: id,
        });
      }
    },
  };
}

/**
 * Wraps the options of `createAgent`, `createReactAgent` or `createSupervisor`. For a graph of your own, give it a
 * `model` and `tools`, and use those that it returns. The model reads a denial; a halt throws a `HaltedError`.
 */
export function supervised<const Options extends AgentOptions>(
  by: Supervisor,
  given: Options,
  options: LangChainOptions = {},
): Options {
  enrol(by);
  const known = given as KnownOptions;
  const node = Array.isArray(known.tools) ? undefined : known.tools;
  const listed = node?.tools ?? (known.tools as unknown[]) ?? [];
  // `createSupervisor` makes its own node. Unless a tool returns directly, its model is next, and throws the halt.
  const toolOptions = { ...options, drains: !known.agents || listed.some((tool) => Object(tool).returnDirect) };
  const tools = listed.map((tool) => supervisedTool(by, tool, toolOptions));
  const names = tools.filter(isTool).map(({ name }) => name);
  const onBind = (tool: unknown) => {
    if (!isTool(tool) || isSupervised(tool)) return;
    if (!known.agents)
      throw new ChecksixError(`The tool ${tool.name} is not supervised. Use those that \`supervised\` returned.`);
    // `createSupervisor` makes its handoff tools itself, and this is the one place where they show.
    tool.invoke = supervisedInvoke(by, tool, toolOptions);
    names.push(tool.name);
  };
  const setting = { by, options, tools: names, onBind };
  const inNode = () => new HaltingToolNode(tools as ToolNode["tools"], node);
  if (!("llm" in known)) {
    const model = typeof known.model === "string" ? known.model : supervisedModel(known.model, setting);
    const middleware = [RETHROWING, ...(known.middleware ?? []), middlewareFor(setting, known)];
    return { ...given, model, tools: node ? inNode() : tools, middleware };
  }
  return { ...given, llm: supervisedModel(known.llm, setting), tools: known.agents ? tools : inNode() };
}
