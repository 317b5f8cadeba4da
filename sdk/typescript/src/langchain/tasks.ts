// Which task a call belongs to. Each reply carries a signed mark, so that a graph goes on in its task when it is
// resumed, in any process, and so that nobody can pass a message off as an agent's.
import { AIMessage, type BaseMessage, HumanMessage } from "@langchain/core/messages";
import type { LangGraphRunnableConfig } from "@langchain/langgraph";
import type { Call } from "../adapter/handoff.js";
import { fingerprint, Recent } from "../adapter/recent.js";
import type { Supervision } from "../adapter/supervision.js";
import { agentOf, type Supervisor, Task } from "../adapter/task.js";
import { wordsOf } from "./messages.js";

const MAX_CALLS_TO_COME = 10_000;

export interface Mark {
  agent: string;
  task: string;
  seq: number;
  mac: string;
}

/** Every agent that this process supervises. */
const agents = new Map<string, WeakRef<Supervisor>>();
/** By the `control` that one invocation of a graph shares with its subgraphs. Apps may share one among threads. */
const underWay = new WeakMap<object, Map<unknown, Task>>();
/** For a loop that runs its tools with no graph, where a tool sees nothing but its call. */
const tasksOfCalls = new Recent<Pick<Task, "id" | "conversation">>(MAX_CALLS_TO_COME);

export function enrol(by: Supervisor): void {
  if (!agents.get(agentOf(by))?.deref() || "run" in by) agents.set(agentOf(by), new WeakRef(by));
}

const macOf = (by: Supervisor, task: unknown, seq: unknown, text: string, calls: (string | undefined)[]) =>
  by.sign(fingerprint(task, seq, text, calls));

const callIdsOf = ({ tool_calls = [] }: AIMessage) => tool_calls.map(({ id }) => id);

export function markFor({ agent, task, run }: Supervision, message: AIMessage, seq: number): Mark {
  for (const { id, name, args } of message.tool_calls ?? [])
    tasksOfCalls.set(fingerprint(agent, id, name, args), { id: task.id, conversation: task.conversation });
  return { agent, task: task.id, seq, mac: macOf(run, task.id, seq, message.text, callIdsOf(message)) };
}

export function markOn(message: BaseMessage): Mark | undefined {
  if (!AIMessage.isInstance(message)) return undefined;
  const mark = message.response_metadata.checksix as Mark | undefined;
  const by = mark && agents.get(mark.agent)?.deref();
  return by && mark.mac === macOf(by, mark.task, mark.seq, wordsOf(message), callIdsOf(message)) ? mark : undefined;
}

/** The task that a history is in the midst of. Graphs pass answers on as named messages from the user. */
function resumed(history: BaseMessage[], conversation: string | undefined): Task | undefined {
  const last = history.findLast((message) => (HumanMessage.isInstance(message) && !message.name) || markOn(message));
  const mark = last && markOn(last);
  if (!mark) return undefined;
  const task = new Task(conversation, mark.task);
  const [giver, call] = [agents.get(mark.agent)?.deref(), (last as AIMessage).tool_calls?.at(-1)];
  // If another agent is the next to speak, then this call gave it the task.
  if (giver && call) {
    const given = { id: call.id ?? "", tool: call.name, args: call.args };
    task.handoff = { giver: task.member(giver), call: given, seq: mark.seq, receivers: new Set() };
  }
  return task;
}

export interface Whereabouts {
  config: LangGraphRunnableConfig;
  history: BaseMessage[];
  conversation?: string;
  call?: Call;
}

export function memberFor(by: Supervisor, { config, history, conversation, call }: Whereabouts): Supervision {
  const thread = config.configurable?.thread_id;
  const threads = (config.control && underWay.get(config.control)) ?? new Map<unknown, Task>();
  const name = conversation ?? (thread === undefined ? undefined : String(thread));
  const enclosing = Task.enclosing(by);
  if (enclosing) return enclosing.member(by);
  const caller =
    config.control || !call ? undefined : tasksOfCalls.get(fingerprint(agentOf(by), call.id, call.tool, call.args));
  const ofCall = caller && new Task(caller.conversation, caller.id);
  const task = threads.get(thread) ?? ofCall ?? resumed(history, name) ?? new Task(name);
  if (config.control) underWay.set(config.control, threads.set(thread, task));
  return task.member(by);
}
