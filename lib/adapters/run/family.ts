import { setTimeout as sleep } from "node:timers/promises";
import type { ProcessRow, ProcessTable } from "./process-table";

export const SWEEP_MS = 20;

/** All that it takes to find a program's processes. The keeper gets a copy. */
export interface Traits {
  /** A NAME=VALUE that only this program was started with. Its orphans still carry it. */
  mark: string;
  /** The wrapper's own start. Nothing older can be its descendant. */
  since: number;
  /** The start of each process that is known to belong, by its pid. */
  known: Record<number, number>;
  /** The reaper's pid. It belongs, but must outlive the rest. */
  reaper?: number;
  /** The pid of the wrapper's other child, which is no orphan. */
  witness?: number;
}

/** A program and all its descendants. No signal is sent to them but through here. */
export class Family {
  constructor(
    private readonly table: ProcessTable,
    readonly traits: Traits,
  ) {}

  /** For a child of this process that has not been waited for, whose pid therefore cannot have been used again. */
  adopt(pid: number): void {
    const row = this.table.one(pid);
    if (row) this.traits.known[pid] = row.startedAt;
  }

  /** Those alive now, parents before their children. */
  members(): ProcessRow[] {
    const { mark, since, known, reaper, witness } = this.traits;
    const rows = this.table.all().filter(({ pid, startedAt }) => pid > 1 && pid !== process.pid && startedAt >= since);
    const belongs = ({ pid, parent, startedAt }: ProcessRow) =>
      // Every orphan of a container goes to its first process.
      known[pid] === startedAt ||
      (process.pid === 1 && parent === 1 && pid !== witness) ||
      this.table.carries(pid, mark);
    const found = new Map(rows.filter(belongs).map((row) => [row.pid, row]));
    for (const { pid, startedAt } of found.values())
      for (const row of rows) if (row.parent === pid && row.startedAt >= startedAt) found.set(row.pid, row);
    this.traits.known = Object.fromEntries([...found.values()].map(({ pid, startedAt }) => [pid, startedAt]));
    return [...found.values()]
      .filter(({ pid, state }) => pid !== reaper && state !== "dead")
      .sort((a, b) => a.startedAt - b.startedAt || a.pid - b.pid);
  }

  /** Returns whether any of them got it. */
  signal(members: ProcessRow[], signal: NodeJS.Signals): boolean {
    let sent = false;
    for (const { pid, startedAt } of members) {
      if (this.traits.known[pid] !== startedAt || this.table.one(pid)?.startedAt !== startedAt) continue;
      try {
        sent = process.kill(pid, signal);
      } catch {
        // It has just ended, or it is another user's and stays among the members.
      }
    }
    return sent;
  }

  /** One look can miss a process that forks and exits meanwhile, so it takes two. */
  async isGone(): Promise<boolean> {
    if (this.members().length > 0) return false;
    await sleep(SWEEP_MS);
    return this.members().length === 0;
  }

  /** They are stopped first, so that none forks an orphan while its parent dies. Returns whether any was there. */
  kill(): boolean {
    const stopped = this.signal(this.members(), "SIGSTOP");
    return this.signal(this.members(), "SIGKILL") || stopped;
  }
}
