// Tools are changed in place, since the framework knows them by identity. Outside a supervised run they are as before.
import type { ComputerTool, FunctionTool, RunConfig, Tool } from "@openai/agents";
import type { Call } from "../adapter/handoff.js";
import { argsOf } from "../json.js";
import type { ActReport } from "../types.js";
import { Frame, frames } from "./frame.js";
import { outputOf } from "./model.js";

/** A tool's error reaches the adapter only as the text that its `errorFunction` made of it. */
const FAILED = /^(?:Error:|An error occurred while running the tool)/;
const COMPUTER_ACTIONS = ["click", "doubleClick", "drag", "keypress", "move", "scroll", "type"];

const prepared = new WeakSet<object>();

export const isNew = (thing: object): boolean => !prepared.has(thing) && prepared.add(thing) !== undefined;

/** The `runConfig` of each tool that our `asTool` made, by its `on`. Only agents' tools have that, and copies keep it. */
export const agentTools = new WeakMap<object, Partial<RunConfig>>();

/** The framework does not show which agent is behind a tool, so one that it made alone cannot be supervised. */
export const hidesAgent = (tool: Tool): boolean => "on" in tool && !agentTools.has(Object(tool.on));

function frameWithin(tool: Tool, { setting, by }: Frame): Frame | undefined {
  const config = agentTools.get(Object(tool).on);
  if (!config) return undefined;
  const options = { ...setting.options, handoffInputFilter: config.handoffInputFilter };
  return new Frame({ ...setting, options }, undefined, by);
}

function reportOf(result: unknown): Partial<ActReport> {
  const output = outputOf(result);
  return typeof output === "string" && FAILED.test(output) ? { ok: false, output } : { output };
}

/** A policy knows a tool in a namespace by both names. */
const nameOf = (name: string, namespace: string | undefined) =>
  namespace && namespace !== name ? `${namespace}.${name}` : name;

function superviseFunction(tool: FunctionTool): void {
  const { invoke, needsApproval } = tool;
  tool.needsApproval = async (context, args, id = "") => {
    const frame = frames.getStore();
    if (!frame) return needsApproval(context, args, id);
    const { current, setting } = frame;
    const call = { id, tool: nameOf(tool.name, setting.namespaces.get(id)), args };
    const pauses =
      (await needsApproval(context, args, id)) ||
      (setting.options.holds === "interrupt" && (await current.isHeld(call)));
    if (pauses) setting.onPause(context);
    return pauses;
  };
  tool.invoke = async (context, input, details = {}) => {
    const frame = frames.getStore();
    if (!frame) return invoke(context, input, details);
    frame.setting.onTurn(context);
    const { callId = crypto.randomUUID(), namespace } = details.toolCall ?? {};
    const call: Call = { id: callId, tool: nameOf(tool.name, namespace), args: argsOf(input) };
    const inner = frameWithin(tool, frame);
    const work = (signal: AbortSignal) => frames.run(inner, invoke, context, input, Object.assign(details, { signal }));
    return frame.current.call(call, work, {
      signal: details.signal,
      report: reportOf,
      refuse: (text) => text,
      // A pause is known before the tool starts, so a hold that is met here waits.
      pause: frame.setting.options.holds === "interrupt" ? () => {} : undefined,
    });
  };
}

/** For the tools that are an object's methods. The model reads a denial as their error, and they take no signal. */
function superviseMethods(
  owner: object,
  tool: string,
  methods: string[],
  argsOf: (method: string, args: unknown[]) => unknown,
) {
  if (!isNew(owner)) return;
  for (const method of methods) {
    const original = Reflect.get(owner, method)?.bind(owner);
    if (!original) continue;
    Reflect.set(owner, method, async (...args: unknown[]) => {
      const call = { id: crypto.randomUUID(), tool, args: argsOf(method, args) };
      const member = frames.getStore()?.current;
      return member ? member.call(call, async () => original(...args)) : original(...args);
    });
  }
}

/** A computer may be made for each run, and is then put on the tool. */
function superviseComputer(tool: ComputerTool): void {
  let { computer } = tool;
  const set = (given: typeof computer) => {
    computer = given;
    // The last argument of each action is the run's context.
    superviseMethods(given, "computer", COMPUTER_ACTIONS, (action, args) => ({ action, args: args.slice(0, -1) }));
  };
  set(computer);
  Object.defineProperty(tool, "computer", { get: () => computer, set });
}

export function superviseTool(tool: Tool): void {
  if (!isNew(tool)) return;
  const first = (_method: string, [described]: unknown[]) => described;
  if (tool.type === "function") superviseFunction(tool);
  else if (tool.type === "computer") superviseComputer(tool);
  else if (tool.type === "shell" && tool.shell) superviseMethods(tool.shell, "shell", ["run"], first);
  else if (tool.type === "apply_patch")
    superviseMethods(tool.editor, "apply_patch", ["createFile", "updateFile", "deleteFile"], first);
}
