// Agents, models and tools are shared between tasks, so they find the task at hand here.
import { AsyncLocalStorage } from "node:async_hooks";
import type { RunConfig, RunContext } from "@openai/agents";
import type { AdapterOptions, Supervision } from "../adapter/supervision.js";
import { type Supervisor, Task } from "../adapter/task.js";
import { ChecksixError } from "../errors.js";

export interface RunnerOptions extends AdapterOptions, Partial<RunConfig> {
  /** What a held call does. With `interrupt`, the run ends with it among its `interruptions`. The default is `wait`. */
  holds?: "interrupt" | "wait";
}

export interface Setting {
  team: Map<object, Supervisor>;
  options: RunnerOptions;
  /** Of the calls that have one, by id. */
  namespaces: Map<string, string>;
  /** Both take the context of the agent at work, which is a copy in an agent that is used as a tool. */
  onTurn(context: RunContext): void;
  onPause(context: RunContext): void;
}

/** One loop: a `run`, or an agent that is used as a tool. */
export class Frame {
  /** The agent whose turn it is. */
  member: Supervision | undefined;
  /** The ids of the calls in the last reply, by tool. */
  calls = new Map<string, string>();
  /** What the model is to read of each handoff that was denied, by the call's id. */
  readonly refusals = new Map<string, string>();

  constructor(
    readonly setting: Setting,
    public task: Task | undefined,
    /** An agent that is not listed works as the one that gave it the task. */
    public by?: Supervisor,
  ) {}

  turnTo(agent: { name: string }): Supervision {
    this.by = this.setting.team.get(agent) ?? this.by;
    if (!this.by) throw new ChecksixError(`The agent ${agent.name} is not in the list given to \`supervised\`.`);
    this.task ??= Task.enclosing(this.by) ?? new Task();
    this.member = this.task.member(this.by);
    return this.member;
  }

  note(item: object): void {
    const { callId, namespace } = item as { callId?: string; namespace?: string };
    if (callId && namespace) this.setting.namespaces.set(callId, namespace);
  }

  /** Throws if the agent at work has slipped past the adapter. */
  get current(): Supervision {
    if (this.member) return this.member;
    throw new ChecksixError("An agent is not supervised. Start it with the runner that `supervised` gave.");
  }
}

/** It is empty in a tool's own code. */
export const frames = new AsyncLocalStorage<Frame | undefined>();
