import { insertRows } from "@/lib/base/db/rows";
import { newId } from "@/lib/base/ids";
import { SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { noteArrival } from "@/lib/features/kill-switch/halts/acknowledge-halt";
import { namesOf, SILENCE_BEFORE_RETIRING_MS } from "@/lib/features/kill-switch/instances/identity";
import type { Labels } from "@/lib/features/kill-switch/instances/labels";
import { markHeard, markStreamClosed } from "@/lib/features/kill-switch/instances/presence";
import type { Tx } from "@/lib/ledger/transaction";

const VOUCH_EVERY_MS = 2 * SECOND_MS;

/** Keeps the store's account of which instances hold a stream on this core. */
export class StreamRegister {
  readonly coreId = newId("core");
  readonly startedAt: number;
  /** Streams by instance. A reconnection can overlap the stream that it replaces. */
  readonly #open = new Map<string, number>();
  /** Those of each instance's newest stream, as they are stored. */
  readonly #labels = new Map<string, string>();
  readonly #unsaved = new Set<string>();
  #vouchedAt = 0;

  constructor(
    private readonly core: Core,
    /** Told when the store knows of an open stream, which is the time to probe it. */
    private readonly onSaved: (id: string) => void,
  ) {
    this.startedAt = core.now();
    core.stopping.addEventListener("abort", () => {
      if (this.#open.size === 0) return;
      // If this fails, the claim times out.
      core.writer.write(({ db }) => db.streamHolder.deleteMany({ where: { coreId: this.coreId } })).catch(() => {});
    });
  }

  /** Resolves once the store has it, or has failed to take it. `keepCurrent` tries again. */
  count(id: string, change: 1 | -1, labels?: Labels): Promise<void> {
    const open = (this.#open.get(id) ?? 0) + change;
    if (open > 0) this.#open.set(id, open);
    else this.#open.delete(id);
    if (labels) this.#labels.set(id, JSON.stringify(labels));
    if (open === 0) this.#labels.delete(id);
    return change === -1 && open > 0 ? Promise.resolve() : this.#save(id);
  }

  async keepCurrent(): Promise<void> {
    const unsaved = [...this.#unsaved];
    this.#unsaved.clear();
    await Promise.all(unsaved.map((id) => this.#save(id)));
    if (this.#open.size === 0 || !this.#isVouchDue() || this.core.stopping.aborted) return;
    await this.core.writer.write((tx) => this.#vouch(tx));
  }

  /** Notes that a probe is about to go out. Returns the instances whose streams are still worth holding. */
  beginProbe(): Promise<Set<string>> {
    const { coreId } = this;
    return this.core.writer.write(async ({ db, now }) => {
      const givenUpAt = now - SILENCE_BEFORE_RETIRING_MS;
      await db.streamHolder.deleteMany({ where: { seenAt: { lt: givenUpAt }, coreId: { not: coreId } } });
      await db.instance.updateMany({ where: { coreId, probedAt: null }, data: { probedAt: now } });
      const rows = await db.instance.findMany({ where: { coreId, probedAt: { gt: givenUpAt } }, select: { id: true } });
      return new Set([...rows.map(({ id }) => id), ...this.#unsaved]);
    });
  }

  #isVouchDue(): boolean {
    return Math.abs(this.core.now() - this.#vouchedAt) >= VOUCH_EVERY_MS;
  }

  async #vouch({ db, now }: Tx): Promise<void> {
    this.#vouchedAt = now;
    await insertRows(db, "StreamHolder", [{ coreId: this.coreId, seenAt: now }], {
      key: ["coreId"],
      replace: ["seenAt"],
    });
  }

  async #save(id: string): Promise<void> {
    if (this.core.stopping.aborted) return;
    const { agent, instance } = namesOf(id);
    try {
      await this.core.writer.writeGrouped(`${agent}\nstreams`, async (tx) => {
        if (!this.#open.has(id)) return markStreamClosed(tx, id, this.coreId);
        if (this.#isVouchDue()) await this.#vouch(tx);
        markHeard(tx, id, {
          coreId: this.coreId,
          probedAt: tx.now,
          answeredAt: null,
          labels: this.#labels.get(id) ?? null,
        });
        await noteArrival(tx, agent, instance);
      });
      this.core.touches += 1;
      if (this.#open.has(id)) this.onSaved(id);
    } catch {
      this.#unsaved.add(id);
    }
  }
}
