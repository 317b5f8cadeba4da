// Model requests and hook events say nothing of runs, so what ties one to the next is kept here.

import { insertRows } from "@/lib/base/db/rows";
import type { Db, Memo } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { DAY_MS, MINUTE_MS } from "@/lib/base/time";
import type { Core, Job } from "@/lib/features/core";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { writeInOrder } from "@/lib/pipeline/run-order";
import { MemoKeys } from "./memo-keys";
import { liveMemos } from "./store";

export const MEMO_LIFETIME_MS = 30 * DAY_MS;
const MAX_EXPIRED_PER_WRITE = 500;

const written: Batch<Map<string, Memo>> = {
  create: () => new Map(),
  flush: (db, rows) => insertRows(db, "Memo", [...rows.values()], { key: ["key"], replace: ["value", "expiresAt"] }),
};

/** One agent's memos. */
export class Memos extends MemoKeys {
  #run: string | undefined;
  #onlyIf: ((tx: Tx) => Promise<boolean>) | undefined;

  constructor(
    private readonly core: Core,
    private readonly agent: string,
  ) {
    super({ agent, digestKey: core.digestKey() });
  }

  /**
   * From now on a write waits for the run's steps that are being prepared, and so shares their commit. `onlyIf` is
   * asked once those are written.
   */
  follow(run: string, onlyIf?: (tx: Tx) => Promise<boolean>): void {
    [this.#run, this.#onlyIf] = [run, onlyIf];
  }

  async read<Value>(keys: string[], db: Db = this.core.db): Promise<Map<string, Value>> {
    const rows = keys.length === 0 ? [] : await liveMemos(db, keys, this.core.now());
    return new Map(rows.map(({ key, value }) => [key, fromStored<Value>(value)]));
  }

  async get<Value>(key: string): Promise<Value | undefined> {
    return (await this.read<Value>([key])).get(key);
  }

  async write(memos: [key: string, value: unknown][], lifetimeMs = MEMO_LIFETIME_MS): Promise<void> {
    if (memos.length === 0) return;
    await this.#commit(async (tx) => {
      if (this.#onlyIf && !(await this.#onlyIf(tx))) return;
      for (const [key, value] of memos)
        tx.batch(written).set(key, { key, value: JSON.stringify(value), expiresAt: tx.now + lifetimeMs });
    });
  }

  /** Reads and writes under the ledger's lock, so that requests which race lose nothing of each other's. */
  async revise<Value>(
    keys: string[],
    change: (value: Value | undefined, tx: Tx) => Value | Promise<Value>,
    lifetimeMs = MEMO_LIFETIME_MS,
  ): Promise<void> {
    if (keys.length === 0) return;
    await this.#commit(async (tx) => {
      const [stored, pending] = [await this.read<Value>(keys, tx.db), tx.batch(written)];
      for (const key of keys) {
        const unflushed = pending.get(key);
        const value = JSON.stringify(
          await change(unflushed ? fromStored<Value>(unflushed.value) : stored.get(key), tx),
        );
        pending.set(key, { key, value, expiresAt: tx.now + lifetimeMs });
      }
    });
  }

  /** Removes a memo. Of several that race for it, one gets true. */
  claim(key: string): Promise<boolean> {
    return this.core.writer.write(async ({ db }) => (await db.memo.deleteMany({ where: { key } })).count > 0);
  }

  #commit(write: (tx: Tx) => Promise<void>): Promise<void> {
    return writeInOrder(this.core, this.agent, { run: this.#run }, async () => ({ write }));
  }
}

export const expireMemos: Job = {
  name: "expire-memos",
  whenFailing: "The proxies' old notes are not being removed",
  everyMs: MINUTE_MS,
  async run(core) {
    const overdue = () => ({ where: { expiresAt: { lte: core.now() } }, select: { key: true } }) as const;
    while (!core.stopping.aborted && (await core.db.memo.findFirst(overdue()))) {
      await core.writer.write(async ({ db }) => {
        const rows = await db.memo.findMany({ ...overdue(), take: MAX_EXPIRED_PER_WRITE });
        await db.memo.deleteMany({ where: { key: { in: rows.map(({ key }) => key) } } });
      });
    }
  },
};
