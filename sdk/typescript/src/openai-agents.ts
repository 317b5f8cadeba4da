// The adapter for the OpenAI Agents SDK. It is a separate entry, so that only those who import it need that.
import { Readable } from "node:stream";
import {
  type Agent,
  type AgentOutputType,
  type AgentTool,
  type AgentToolOptions,
  type AgentToolOptionsWithParameters,
  GuardrailExecutionError,
  type IndividualRunOptions,
  type RunContext,
  Runner,
  RunState,
  type RunStreamEvent,
  type StreamedRunResult,
  ToolCallError,
} from "@openai/agents";
import { enclosingTool } from "./adapter/handoff.js";
import { endsLoop } from "./adapter/supervision.js";
import { type Supervisor, Task } from "./adapter/task.js";
import { superviseAgent } from "./openai-agents/agent.js";
import { Frame, frames, type RunnerOptions } from "./openai-agents/frame.js";
import { withSupervisedModels } from "./openai-agents/model.js";
import { agentTools } from "./openai-agents/tools.js";

export type { RunnerOptions };

type Options = IndividualRunOptions<unknown>;
type Schema = NonNullable<Parameters<Agent["asTool"]>[0]["parameters"]>;
type Streamed = StreamedRunResult<unknown, Agent<unknown, AgentOutputType>>;

/** Kept as `toolInput`, the one field of a stored run that is free: only an agent that is used as a tool has one. */
interface Saved {
  checksix?: { task: string; conversation?: string };
}

/** The framework wraps whatever a tool or a guardrail throws. */
const unwrapped = (error: unknown): unknown =>
  (error instanceof ToolCallError || error instanceof GuardrailExecutionError) && endsLoop(error.error)
    ? error.error
    : error;

function throwingOurs<Part>(source: ReadableStream<Part>): ReadableStream<Part> {
  const reader = source.getReader();
  const pull = (controller: ReadableStreamDefaultController<Part>) =>
    reader.read().then(
      (next) => (next.done ? controller.close() : controller.enqueue(next.value)),
      (error) => controller.error(unwrapped(error)),
    );
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
}

/** Makes each way to read a streamed run throw our error itself. */
function unwrapErrorsOf(result: Streamed, settle: () => Promise<unknown>): void {
  const { toStream, toTextStream } = result;
  const completed = result.completed.finally(settle).catch((error) => Promise.reject(unwrapped(error)));
  completed.catch(() => {});
  const events = () => throwingOurs(toStream.call(result) as ReadableStream<RunStreamEvent>);
  function text({ compatibleWithNodeStreams = false } = {}) {
    const stream = throwingOurs(Reflect.apply(toTextStream, result, []) as ReadableStream<string>);
    return compatibleWithNodeStreams ? Readable.fromWeb(stream as never) : stream;
  }
  Object.defineProperties(result, {
    completed: { value: completed },
    error: { get: () => unwrapped(Reflect.get(Object.getPrototypeOf(result), "error", result)) },
    toStream: { value: events },
    toTextStream: { value: text },
    [Symbol.asyncIterator]: { value: () => Object(events())[Symbol.asyncIterator]() },
  });
}

async function taskOf(input: unknown, { conversationId, session }: Options, options: RunnerOptions): Promise<Task> {
  const saved = input instanceof RunState && (input.toJSON().context.toolInput as Saved | undefined)?.checksix;
  if (saved) return new Task(saved.conversation, saved.task);
  return new Task(options.conversation ?? conversationId ?? (await session?.getSessionId()) ?? options.groupId);
}

/** In place of `agent.asTool(options)`, which a supervised run refuses. */
export function asTool<Context, Output extends AgentOutputType, Input extends Schema>(
  agent: Agent<Context, Output>,
  options: AgentToolOptions<Context, Agent<Context, Output>, Input> = {},
): AgentTool<Context, Agent<Context, Output>, Input> {
  superviseAgent(agent as unknown as Agent);
  const runConfig = withSupervisedModels(options.runConfig ?? {});
  const settings = { ...options, runConfig } as AgentToolOptionsWithParameters<Context, typeof agent, Input>;
  const tool = agent.asTool<typeof agent, Input>(settings);
  agentTools.set(tool.on, runConfig);
  return tool;
}

/**
 * A `Runner` whose agents are supervised, each by its client. One that is not listed works as the agent that hands off
 * to it or starts it. The model reads a denial; a halt throws a `HaltedError`.
 */
export function supervised(
  agents: Iterable<readonly [agent: { name: string; handoffs: unknown }, by: Supervisor]>,
  options: RunnerOptions = {},
): Runner {
  const team = new Map<object, Supervisor>(agents);
  for (const agent of team.keys()) superviseAgent(agent as Agent);
  const { modelProvider } = new Runner(options).config;
  const runner = new Runner(withSupervisedModels({ ...options, modelProvider }));
  const run = runner.run.bind(runner) as (agent: Agent, input: unknown, options: Options) => Promise<object>;

  async function supervisedRun(agent: Agent, input: unknown, given: Options = {}): Promise<object> {
    const first: Agent = input instanceof RunState ? input.currentAgent : agent;
    // The agent whose guardrail or tool has begun this run.
    const starter = frames.getStore()?.member ?? enclosingTool()?.giver;
    const by = team.get(first) ?? team.get(agent) ?? starter?.by;
    const task = (by && Task.enclosing(by)) ?? frames.getStore()?.task ?? (await taskOf(input, given, options));
    let outermost: RunContext | undefined;
    const onTurn = (context: RunContext) => {
      outermost ??= context;
    };
    const onPause = (context: RunContext) => {
      const saved: Saved = { checksix: { task: task.id, conversation: task.conversation } };
      const holder = outermost ?? context;
      if (holder.toolInput === undefined || Object(holder.toolInput).checksix) holder.toolInput = saved;
    };
    // An interruption would reach only the starter's code.
    const holds = starter ? "wait" : options.holds;
    const frame = new Frame({ team, options: { ...options, holds }, namespaces: new Map(), onTurn, onPause }, task, by);
    for (const { rawItem } of input instanceof RunState ? input.getInterruptions() : []) frame.note(rawItem);
    superviseAgent(first);
    frame.turnTo(first);
    const settle = () => Promise.all(starter ? [] : task.members.map((member) => member.handBack()));
    const result = await frames.run(frame, run, agent, input, given).catch(async (error) => {
      await settle();
      throw unwrapped(error);
    });
    if (given.stream) unwrapErrorsOf(result as Streamed, settle);
    else await settle();
    return result;
  }
  return Object.assign(runner, { run: supervisedRun as Runner["run"] });
}
