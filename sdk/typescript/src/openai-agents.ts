// The adapter for the OpenAI Agents SDK. It is a separate entry, so that only those who import it need that.
import { Readable } from "node:stream";
import {
  type Agent,
  type AgentOutputType,
  GuardrailExecutionError,
  type IndividualRunOptions,
  type RunContext,
  Runner,
  RunState,
  type RunStreamEvent,
  type StreamedRunResult,
  ToolCallError,
} from "@openai/agents";
import { endsLoop } from "./adapter/supervision.js";
import { type Supervisor, Task } from "./adapter/task.js";
import { superviseAgent } from "./openai-agents/agent.js";
import { Frame, frames, type RunnerOptions } from "./openai-agents/frame.js";
import { firstAgentOf, runInFrame, superviseNestedRuns } from "./openai-agents/nested-runs.js";

export type { RunnerOptions };

type Options = IndividualRunOptions<unknown>;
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
  superviseNestedRuns();
  const runner = new Runner(options);

  async function supervisedRun(agent: Agent, input: unknown, given: Options = {}): Promise<object> {
    const by = team.get(firstAgentOf(agent, input)) ?? team.get(agent) ?? frames.getStore()?.by;
    const task = (by && Task.enclosing(by)) ?? (await taskOf(input, given, options));
    let outermost: RunContext | undefined;
    const onTurn = (context: RunContext) => {
      outermost ??= context;
    };
    const onPause = (context: RunContext) => {
      const saved: Saved = { checksix: { task: task.id, conversation: task.conversation } };
      const holder = outermost ?? context;
      if (holder.toolInput === undefined || Object(holder.toolInput).checksix) holder.toolInput = saved;
    };
    const frame = new Frame({ team, options, onTurn, onPause }, task, by);
    const settle = () => Promise.all(task.members.map((member) => member.handBack()));
    const result = await runInFrame(frame, runner, agent, input, given).catch(async (error) => {
      await settle();
      throw unwrapped(error);
    });
    if (given.stream) unwrapErrorsOf(result as Streamed, settle);
    else await settle();
    return result;
  }
  return Object.assign(runner, { run: supervisedRun as Runner["run"] });
}
