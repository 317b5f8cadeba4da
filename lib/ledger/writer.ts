import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isDatabaseError } from "@/lib/base/db/errors";
import { type Head, readHead } from "@/lib/base/db/head";
import { writeSetting } from "@/lib/base/db/settings";
import type { Client, Db } from "@/lib/base/db/types";
import { isProblem, messageOf, Problem } from "@/lib/base/problem";
import { kindsBetween } from "./entry-store";
import type { Keys } from "./keyring";
import type { EntryKind } from "./kinds";
import { loadFrontierOfHead } from "./load-frontier";
import { type Cache, Slots, type View, Views } from "./memory";
import type { Frontier } from "./merkle";
import { Tx } from "./transaction";
import { type Job, WriteQueue } from "./write-queue";

/** Several pages, as a commit of steps would need. */
const TEST_WRITE_BYTES = 32 * 1024;

export type Operation<Result> = (tx: Tx) => Result | Promise<Result>;

export interface Change {
  size: number;
  kinds: EntryKind[];
  /** True when another writer appended the entries. */
  foreign: boolean;
}

export interface WriterHooks {
  /** Runs first in every transaction, once the head is locked. */
  opening?(tx: Tx): Promise<void>;
  /** Runs after the operations of every transaction, before it commits. */
  closing?(tx: Tx): Promise<void>;
}

/** The one write path: lock the head, catch up, run operations, append, commit, and only then answer. */
export class Writer extends EventEmitter<{ change: [Change] }> {
  readonly hooks = new Set<WriterHooks>();
  readonly #queue = new WriteQueue();
  readonly #caches = new Slots<Cache<unknown>>();
  readonly #views = new Views();
  /** The last head that the caches and views reflect. */
  #head: Head;
  /** The head that the commit in flight will leave. */
  #committing: Head | undefined;
  #frontier: Frontier | undefined;
  #draining: Promise<void> | undefined;
  #polling: Promise<void> = Promise.resolve();
  #nextPoll: Promise<void> | undefined;
  #readAtMs = performance.now();
  #failure: Problem | undefined;

  constructor(
    private readonly client: Client,
    head: Head,
    private readonly now: () => number,
    /** It refuses until the store's keys have been read, which takes a writer. */
    public keyFor: Keys["keyFor"],
  ) {
    super();
    this.#head = head;
    // Every waiting request may listen; the gateway bounds those.
    this.setMaxListeners(0);
  }

  get size(): number {
    return this.#head.size;
  }

  get queued(): number {
    return this.#queue.length;
  }

  /** How long ago this writer last knew the head for certain, on a monotonic clock. */
  get headAgeMs(): number {
    return performance.now() - this.#readAtMs;
  }

  /** Why the latest write failed, until one succeeds. */
  get failure(): Problem | undefined {
    return this.#failure;
  }

  /** Runs an operation in a transaction of its own. If it throws, nothing that it did remains. */
  write<Result>(operation: Operation<Result>, { urgent = false } = {}): Promise<Result> {
    return this.#submit(operation, 0, (job) => this.#queue.addAlone(job, urgent));
  }

  /**
   * Runs an operation in a transaction shared with others that arrive at the same time. It may refuse
   * with a `Problem` only before it has changed anything. Lanes are served evenly.
   */
  writeGrouped<Result>(lane: string, operation: Operation<Result>, bytes = 0): Promise<Result> {
    return this.#submit(operation, bytes, (job) => this.#queue.addGrouped(job, lane));
  }

  view<Value>(view: View<Value>): Promise<Value> {
    return this.#views.read(view, this.client);
  }

  /** Notices all that other writers had committed when it was called, without taking the lock. */
  catchUp(): Promise<void> {
    // A poll in flight may have read the head too early, so callers share the one after it.
    this.#nextPoll ??= this.#polling.then(() => {
      this.#nextPoll = undefined;
      return this.#poll();
    });
    this.#polling = this.#nextPoll.catch(() => {});
    return this.#nextPoll;
  }

  /** Learns whether a store that failed takes writes again. The bytes are fresh, since SQLite skips a write that changes nothing. */
  async testWrite(): Promise<void> {
    await this.write((tx) => writeSetting(tx.db, "write-probe", randomBytes(TEST_WRITE_BYTES).toString("hex")), {
      urgent: true,
    });
    this.#failure = undefined;
  }

  async idle(): Promise<void> {
    while (this.#draining) await this.#draining;
  }

  #submit<Result>(operation: Operation<Result>, bytes: number, enqueue: (job: Job) => void): Promise<Result> {
    return new Promise((resolve, reject) => {
      enqueue({ operation, resolve, reject, bytes });
      this.#draining ??= this.#drain();
    });
  }

  async #drain(): Promise<void> {
    // Requests that have already arrived join the group, and a halt gets ahead of it.
    await nextTurn();
    for (;;) {
      const answer = await this.#commit(this.#queue.take());
      if (this.#queue.length === 0) {
        this.#draining = undefined;
        return answer();
      }
      // The next group goes first, so that the database works on it while this one is answered.
      setImmediate(answer);
    }
  }

  /** Returns what tells the jobs their results. Those that failed have been told. */
  async #commit(jobs: Job[]): Promise<() => void> {
    const answers: (() => void)[] = [];
    let tx: Tx | undefined;
    let running: Job | undefined;
    try {
      const { head, kinds } = await this.client.$write(async (db) => {
        tx = await this.#begin(db);
        for (const hooks of this.hooks) await hooks.opening?.(tx);
        for (running of jobs) answers.push(await this.#run(tx, running, jobs.length > 1));
        running = undefined;
        for (const hooks of this.hooks) await hooks.closing?.(tx);
        this.#committing = await tx.flush();
        return { head: this.#committing, kinds: [...tx.kinds] };
      });
      if (head) this.#publish(head, kinds);
    } catch (error) {
      // An operation that refused before it appended has changed nothing in memory.
      if (tx && (tx.appended.length > 0 || !isProblem(error))) this.#forgetUncommitted();
      if (running) {
        running.reject(isDatabaseError(error) ? storeFailure(error) : error);
        const innocent = jobs.filter((job) => job !== running);
        if (innocent.length > 0) return this.#commit(innocent);
      } else {
        this.#failure = storeFailure(error);
        // Without the lock, each waiting group would sit out the same time-out in turn.
        for (const job of tx ? jobs : [...jobs, ...this.#queue.takeBacklog()]) job.reject(this.#failure);
      }
      return () => {};
    } finally {
      this.#committing = undefined;
    }
    return () => {
      for (const answer of answers) answer();
    };
  }

  async #run(tx: Tx, job: Job, shared: boolean): Promise<() => void> {
    const appendedBefore = tx.appended.length;
    try {
      const result = await job.operation(tx);
      return () => job.resolve(result);
    } catch (error) {
      if (shared && isProblem(error) && tx.appended.length === appendedBefore) return () => job.reject(error);
      throw error;
    }
  }

  async #begin(db: Db): Promise<Tx> {
    const head = await readHead(db, { lock: true });
    const readAtMs = performance.now();
    if (head.size !== this.#head.size || head.root !== this.#head.root) {
      const kinds = head.size > this.#head.size ? await kindsBetween(db, this.#head.size, head.size) : "all";
      this.#absorb(head, kinds);
    }
    this.#readAtMs = readAtMs;
    this.#frontier ??= await loadFrontierOfHead(db, head);
    return new Tx(db, this.now(), this.keyFor, this.#frontier, this.#caches, this.#views);
  }

  async #poll(): Promise<void> {
    const [known, readAtMs] = [this.#head, performance.now()];
    const head = await readHead(this.client);
    // A head of our own making hides no other writer's entries, and a heartbeat must not wait for the next commit.
    if (![known, this.#head, this.#committing].some((own) => own?.root === head.root)) {
      const kinds = head.size > known.size ? await kindsBetween(this.client, known.size, head.size) : "all";
      // A transaction owns the memory while it runs, and catches up by itself.
      if (this.#draining || this.#head !== known) return this.write(() => {}, { urgent: true });
      this.#absorb(head, kinds);
    }
    this.#readAtMs = Math.max(this.#readAtMs, readAtMs);
  }

  /** "all" means that the ledger did not simply grow, as after a restore, so nothing in memory holds. */
  #absorb(head: Head, kinds: EntryKind[] | "all"): void {
    this.#head = head;
    this.#frontier = undefined;
    this.#views.forget(kinds);
    for (const [cache, value] of [...this.#caches]) {
      if (kinds === "all" || !cache.survives?.(value, kinds)) this.#caches.delete(cache);
    }
    this.#announce({ size: head.size, kinds: kinds === "all" ? [] : kinds, foreign: true });
  }

  #publish(head: Head, kinds: EntryKind[]): void {
    this.#failure = undefined;
    this.#head = head;
    this.#views.forget(kinds);
    this.#announce({ size: this.#head.size, kinds, foreign: false });
  }

  /** Outside the write path, so that a listener cannot fail a commit. */
  #announce(change: Change): void {
    queueMicrotask(() => this.emit("change", change));
  }

  #forgetUncommitted(): void {
    this.#caches.clear();
    this.#frontier = undefined;
  }
}

/** A connection can be lost after the commit reached the disk, so this never claims that nothing was recorded. */
export function storeFailure(cause: unknown): Problem {
  const detail = messageOf(cause).trim().split("\n").at(-1);
  return new Problem(503, "store_unavailable", `The store did not confirm the write: ${detail}`, {
    layer: "store",
    retryAfterSeconds: 1,
    cause,
  });
}
