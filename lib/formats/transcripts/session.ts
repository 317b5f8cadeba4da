import type { JsonObject } from "@/lib/base/json";

/** One prompt of a session, and all that followed it. */
export interface Turn {
  id?: string;
  /** Its thread, whose turns are one conversation. */
  thread: string;
  line: number;
  messages: JsonObject[];
}

/** A coding agent's log, where each line is an event and each prompt begins a run. */
export interface SessionFormat {
  recognises(record: JsonObject): boolean;
  /** Gives what reads one file's lines into its turns. */
  open(turns: Turns): (record: JsonObject, line: number) => void;
}

/** The turn that each thread of a session is in. A subagent is a thread of its own. */
export class Turns {
  /** For the reader of the file to take. */
  readonly ended: Turn[] = [];
  readonly #open = new Map<string, Turn>();

  of(thread: string, line: number): Turn {
    const turn = this.#open.get(thread) ?? { thread, line, messages: [] };
    this.#open.set(thread, turn);
    return turn;
  }

  /** What came ahead of a thread's first prompt belongs to that prompt. */
  begin(thread: string, line: number, id: string): Turn {
    if (this.of(thread, line).id !== undefined) this.end(thread);
    return Object.assign(this.of(thread, line), { id, line });
  }

  end(thread: string): void {
    const turn = this.#open.get(thread);
    if (turn?.messages.length) this.ended.push(turn);
    this.#open.delete(thread);
  }

  endAll(): void {
    for (const thread of this.#open.keys()) this.end(thread);
  }
}
