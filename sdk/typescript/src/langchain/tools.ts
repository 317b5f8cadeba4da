import { AIMessage, BaseMessage, ToolMessage } from "@langchain/core/messages";
import { ensureConfig, type RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import type { DynamicStructuredTool } from "@langchain/core/tools";
import { interrupt, isCommand, isGraphInterrupt } from "@langchain/langgraph";
import type { Call } from "../adapter/handoff.js";
import type { AdapterOptions } from "../adapter/supervision.js";
import type { Supervisor } from "../adapter/task.js";
import { unlessAborted } from "../transport.js";
import type { ActReport, Answer } from "../types.js";
import { resultOf } from "./messages.js";
import { memberFor } from "./tasks.js";
import { asDrain } from "./tool-node.js";

export interface LangChainOptions extends AdapterOptions {
  /** What a held call does. By default it interrupts a graph that has a checkpointer, and otherwise waits. */
  holds?: "interrupt" | "wait";
}

export interface Tool {
  name: string;
  invoke(input: unknown, config?: RunnableConfig): Promise<unknown>;
}

/** What `__interrupt__` holds for a held call. */
export interface HeldCall {
  checksix: { review: string | undefined; tool: string; args: unknown; message: string };
}

/** The tool's own `invoke`, by the one that supervises it. */
const originals = new WeakMap<Tool["invoke"], Tool["invoke"]>();

interface ToolOptions extends LangChainOptions {
  /** No other call shares its step of the graph. */
  runsAlone?: boolean;
  /** A halt must get past the `ToolNode` that runs it. */
  drains?: boolean;
}

/** The others are descriptions, of tools that the provider runs or that only shape an answer. */
export const isTool = (tool: unknown): tool is Tool => typeof Object(tool).invoke === "function";

export const isSupervised = ({ invoke }: Tool): boolean => originals.has(invoke);

/**
 * What `tool()` makes gives up on its function as soon as the signal fires, though the function may go on, and a receipt
 * would say that it had stopped. So its signal goes by the ambient config, where only the function itself finds it.
 */
function awaitedToItsEnd(tool: Tool): Tool {
  const { func } = tool as Partial<DynamicStructuredTool>;
  if (!func || !String(func).includes("runWithConfig")) return tool;
  const patient: typeof func = (input, manager, config) =>
    AsyncLocalStorageProviderSingleton.runWithConfig(config, () =>
      func(input, manager, { ...config, signal: undefined }),
    );
  return Object.create(tool, { func: { value: patient } });
}

function reportOf(result: unknown, callId: string): Partial<ActReport> {
  const told = isCommand(result) ? [Object(result.update).messages].flat() : [result];
  const message = told.filter(ToolMessage.isInstance).findLast(({ tool_call_id }) => tool_call_id === callId);
  if (!message) return isCommand(result) ? { output: undefined } : {};
  const output = resultOf(message);
  return message.status === "error" ? { ok: false, output } : { output };
}

function pauseGraph({ tool, args }: Call, { review, message }: Answer): void {
  try {
    // It returns the value of each earlier resumption. Only Checksix can end the hold, so they are passed over.
    for (;;) interrupt({ checksix: { review, tool, args, message } } satisfies HeldCall);
  } catch (error) {
    // Any other error says that there is no checkpointer. The call then waits.
    if (isGraphInterrupt(error)) throw error;
  }
}

/** An `invoke` for the tool that needs a permit. */
export function supervisedInvoke(by: Supervisor, tool: Tool, options: ToolOptions) {
  const original = originals.get(tool.invoke) ?? tool.invoke.bind(awaitedToItsEnd(tool));
  async function invoke(input: unknown, given?: RunnableConfig): Promise<unknown> {
    const config = ensureConfig(given);
    const asked = Object(input).type === "tool_call" ? (input as { id?: string; args: object }) : undefined;
    const call = { id: asked?.id ?? crypto.randomUUID(), tool: tool.name, args: asked ? asked.args : input };
    const { state } = config as { state?: unknown };
    const history = [Array.isArray(state) ? state : Object(state).messages].flat().filter(BaseMessage.isInstance);
    // A resumed step runs all of its calls again, also those that had finished.
    const isAlone = options.runsAlone || history.findLast(AIMessage.isInstance)?.tool_calls?.length === 1;
    const member = memberFor(by, { config, history, conversation: options.conversation, call });
    const result = member.call(call, (signal) => original(input, { ...config, signal }), {
      signal: config.signal,
      report: (result) => reportOf(result, call.id),
      handsOff: (result) => isCommand(result) && [result.goto ?? []].flat().length > 0,
      refuse:
        asked && ((content) => new ToolMessage({ content, status: "error", name: tool.name, tool_call_id: call.id })),
      pause: asked?.id && isAlone && options.holds !== "wait" ? (hold) => pauseGraph(call, hold) : undefined,
    });
    const isInToolNode = "toolCallId" in Object(given);
    return (config.signal ? unlessAborted(result, config.signal) : result).catch((error) => {
      throw options.drains && isInToolNode ? asDrain(error) : error;
    });
  }
  originals.set(invoke, original);
  return invoke;
}

/** A copy, since another agent may have the same tool. */
export const supervisedTool = <Given>(by: Supervisor, tool: Given, options: ToolOptions) =>
  isTool(tool) ? (Object.create(tool, { invoke: { value: supervisedInvoke(by, tool, options) } }) as Given) : tool;
