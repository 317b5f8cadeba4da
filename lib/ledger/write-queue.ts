import { Problem } from "@/lib/base/problem";
import type { Tx } from "./transaction";

const MAX_GROUP_SIZE = 256;
const MAX_GROUP_BYTES = 16 * 1024 * 1024;
export const MAX_QUEUED_PER_LANE = 4096;
const MAX_QUEUED = 16_384;
const MAX_QUEUED_BYTES_PER_LANE = 64 * 1024 * 1024;
const MAX_QUEUED_BYTES = 256 * 1024 * 1024;
const MAX_QUEUED_ALONE = 1024;

export interface Job {
  operation(tx: Tx): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
  bytes: number;
}

interface Lane {
  jobs: Job[];
  bytes: number;
}

const overloaded = () =>
  new Problem(503, "overloaded", "Too many writes are waiting. Nothing was recorded; try again shortly.", {
    retryAfterSeconds: 1,
  });

/** Urgent jobs go first. After them, lone jobs and groups take turns, and a group draws evenly on every lane. */
export class WriteQueue {
  readonly #urgent: Job[] = [];
  readonly #alone: Job[] = [];
  readonly #lanes = new Map<string, Lane>();
  #grouped = 0;
  #bytes = 0;
  #groupsTurn = false;

  get length(): number {
    return this.#urgent.length + this.#alone.length + this.#grouped;
  }

  addAlone(job: Job, urgent: boolean): void {
    const queue = urgent ? this.#urgent : this.#alone;
    if (queue.length >= MAX_QUEUED_ALONE) throw overloaded();
    queue.push(job);
  }

  addGrouped(job: Job, laneName: string): void {
    const lane = this.#lanes.get(laneName) ?? { jobs: [], bytes: 0 };
    if (lane.jobs.length >= MAX_QUEUED_PER_LANE || lane.bytes >= MAX_QUEUED_BYTES_PER_LANE) throw overloaded();
    if (this.#grouped >= MAX_QUEUED || this.#bytes >= MAX_QUEUED_BYTES) throw overloaded();
    this.#lanes.set(laneName, lane);
    lane.jobs.push(job);
    this.#count(lane, job, 1);
  }

  /** The jobs for the next transaction. */
  take(): Job[] {
    if (this.#urgent.length > 0) return this.#urgent.splice(0, 1);
    const takeGroup = this.#grouped > 0 && (this.#groupsTurn || this.#alone.length === 0);
    this.#groupsTurn = !takeGroup;
    return takeGroup ? this.#takeGroup() : this.#alone.splice(0, 1);
  }

  /** Everything but the urgent jobs. */
  takeBacklog(): Job[] {
    const jobs = this.#alone.splice(0);
    while (this.#grouped > 0) jobs.push(...this.#takeGroup());
    return jobs;
  }

  #takeGroup(): Job[] {
    const group: Job[] = [];
    let bytes = 0;
    // A lane that is set again moves to the end of the map, where this loop meets it once more.
    for (const [name, lane] of this.#lanes) {
      if (group.length >= MAX_GROUP_SIZE || bytes >= MAX_GROUP_BYTES) break;
      const job = lane.jobs.shift();
      this.#lanes.delete(name);
      if (lane.jobs.length > 0) this.#lanes.set(name, lane);
      if (!job) continue;
      this.#count(lane, job, -1);
      group.push(job);
      bytes += job.bytes;
    }
    return group;
  }

  #count(lane: Lane, job: Job, sign: 1 | -1): void {
    this.#grouped += sign;
    this.#bytes += sign * job.bytes;
    lane.bytes += sign * job.bytes;
  }
}
