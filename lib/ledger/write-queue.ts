import { Problem } from "@/lib/base/problem";
import type { Tx } from "./transaction";

const MAX_GROUP_SIZE = 256;
/** A halt waits for the commit in progress, so a large step goes almost alone. */
const MAX_GROUP_BYTES = 1024 * 1024;
export const MAX_QUEUED_PER_LANE = 4096;
/** Past this, a lane may have only its share of it. */
const MAX_QUEUED = 16_384;
const MAX_QUEUED_ALONE = 1024;

export interface Job {
  operation(tx: Tx): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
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
  readonly #lanes = new Map<string, Job[]>();
  #grouped = 0;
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
    const lane = this.#lanes.get(laneName) ?? [];
    const share = this.#grouped < MAX_QUEUED ? MAX_QUEUED_PER_LANE : MAX_QUEUED / this.#lanes.size;
    if (lane.length >= Math.min(share, MAX_QUEUED_PER_LANE)) throw overloaded();
    this.#lanes.set(laneName, lane);
    lane.push(job);
    this.#grouped += 1;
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

  /** A job from each lane in turn. Lanes that have had their turn go to the back. */
  #takeGroup(): Job[] {
    const group: Job[] = [];
    const served = new Map<string, Job[]>();
    let bytes = 0;
    const hasRoom = () => group.length < Math.min(MAX_GROUP_SIZE, this.#grouped) && bytes < MAX_GROUP_BYTES;
    while (hasRoom()) {
      for (const [name, lane] of this.#lanes) {
        const job = hasRoom() ? lane.shift() : undefined;
        if (!job) continue;
        served.set(name, lane);
        group.push(job);
        bytes += job.bytes;
      }
    }
    this.#grouped -= group.length;
    for (const [name, lane] of served) if (this.#lanes.delete(name) && lane.length > 0) this.#lanes.set(name, lane);
    return group;
  }
}
