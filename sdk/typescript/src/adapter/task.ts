// A task is one piece of work for a team. Its id names the run of each agent in it, so one that comes back goes on there.
import type { Checksix } from "../client.js";
import { Run } from "../run.js";
import { enclosingTool, type Handoff, type TaskState } from "./handoff.js";
import { fingerprint } from "./recent.js";
import { Supervision } from "./supervision.js";
import { ToolsAtWork } from "./tools-at-work.js";

const MAX_NAME_LENGTH = 200;

/** A client, for a run in each task, or the one run that everything is to go in. */
export type Supervisor = Checksix | Run;

/** Tells agents apart without their names, which only the server knows. */
export const agentOf = (by: Supervisor): string => by.sign("agent").slice(0, 16);

export class Task implements TaskState {
  handoff: Handoff | undefined;
  readonly atWork = new ToolsAtWork();
  readonly conversation: string | undefined;
  readonly #members = new Map<string | Run, Supervision>();

  constructor(
    conversation?: string,
    readonly id = `task_${crypto.randomUUID()}`,
  ) {
    const isTooLong = conversation !== undefined && conversation.length > MAX_NAME_LENGTH;
    this.conversation = isTooLong ? fingerprint(conversation) : conversation || undefined;
  }

  /** The task of an agent that a tool has started. Undefined outside a supervised tool. */
  static enclosing(by: Supervisor): Task | undefined {
    const tool = enclosingTool();
    if (!tool) return undefined;
    const { task, agent } = tool.giver;
    if (agent !== agentOf(by)) return task as Task;
    tool.subtask ??= new Task(task.conversation, `task_${fingerprint(task.id, tool.call)}`);
    return tool.subtask as Task;
  }

  get members(): Supervision[] {
    return [...this.#members.values()];
  }

  member(by: Supervisor): Supervision {
    const key = by instanceof Run ? by : agentOf(by);
    const member = this.#members.get(key) ?? new Supervision(this, by, agentOf(by));
    this.#members.set(key, member);
    return member;
  }
}
