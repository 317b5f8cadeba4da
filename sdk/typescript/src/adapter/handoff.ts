// The two ways in which one agent gives work to another: it hands the task off, or starts the other inside a tool.
import { AsyncLocalStorage } from "node:async_hooks";
import type { Checksix } from "../client.js";
import type { Run } from "../run.js";
import type { ToolsAtWork } from "./tools-at-work.js";

export interface TaskState {
  readonly id: string;
  readonly conversation: string | undefined;
  /** The latest, until its giver goes on. */
  handoff: Handoff | undefined;
  readonly atWork: ToolsAtWork;
}

/** An agent in a task. */
export interface Member {
  readonly agent: string;
  readonly by: Checksix | Run;
  readonly run: Run;
  readonly task: TaskState;
  /** The fields that make a run of that agent this one's child. */
  asParentOf(agent: string): Promise<object>;
}

export interface Call {
  id: string;
  tool: string;
  args: unknown;
}

/** A permitted call that gives work to other agents. */
export interface Handoff {
  giver: Member;
  call: Call;
  seq: number;
  receivers: Set<Member>;
}

/** A tool at work. An agent that it starts is the caller's child. */
export interface RunningTool extends Handoff {
  ended: boolean;
  /** Whether the framework can pause this call, and later begin it again with no harm. */
  mayPause: boolean;
  /** The latest among the agents that it started. */
  handoff?: Handoff;
  /** The tools of those agents. */
  readonly atWork: ToolsAtWork;
  /** For the caller's own agent, if the tool starts that. */
  subtask?: TaskState;
  /** The position of the last answer of an agent that it started. */
  answerSeq?: number;
  /** What ended such an agent. Some frameworks would hide it in the tool's result. */
  failure?: Error;
}

export const runningTools = new AsyncLocalStorage<RunningTool>();

export function enclosingTool(): RunningTool | undefined {
  const tool = runningTools.getStore();
  return tool?.ended ? undefined : tool;
}
