// The three kinds of state that features keep beside the store. Each is declared once, as a constant,
// and the writer creates, empties and flushes it, so that no feature can get that wrong.
import type { Db } from "@/lib/base/db/types";
import type { EntryKind } from "./kinds";

/** Committed state that is read often and changes seldom. Readable inside and outside a transaction. */
export interface View<Value> {
  /** It is loaded again once any writer commits an entry of such a kind. */
  changedBy(kind: EntryKind): boolean;
  /** One that grows with the fleet builds on `earlier`, which it must not change, and reads only what is new. */
  load(db: Db, earlier?: Earlier<Value>): Promise<Value>;
}

/** A view as it was last loaded, and the kinds that have changed it since. */
export interface Earlier<Value> {
  value: Value;
  kinds: EntryKind[];
  /** The reading transaction has appended some of them, so the Entry table may not hold them yet. */
  isUncommitted?: true;
}

/** Bounded state that operations change inside transactions. A failed commit discards it. */
export interface Cache<Value> {
  create(): Value;
  /** Told which kinds another writer appended. Returning true keeps the cache; otherwise it is discarded. */
  survives?(value: Value, foreignKinds: EntryKind[]): boolean;
}

/** Rows that a transaction gathers and writes with one statement just before it commits. */
export interface Batch<Value> {
  create(): Value;
  flush(db: Db, value: Value): Promise<void>;
}

/** A map from a declaration to its value, which keeps the value's type. */
export class Slots<Declaration extends { create(): unknown }> extends Map<Declaration, unknown> {
  obtain<Value>(declaration: Declaration & { create(): Value }): Value {
    const known = this.get(declaration);
    if (known !== undefined) return known as Value;
    const value = declaration.create();
    this.set(declaration, value);
    return value as Value;
  }
}

interface ViewSlot {
  /** Already settled, so that a reader makes no new promise. */
  loaded?: Promise<unknown>;
  loading?: Promise<unknown>;
  earlier?: Earlier<unknown>;
}

function after(kinds: Iterable<EntryKind>, view: View<unknown>, { earlier }: ViewSlot): Earlier<unknown> | undefined {
  const changing = [...kinds].filter((kind) => view.changedBy(kind));
  return earlier && { value: earlier.value, kinds: [...new Set([...earlier.kinds, ...changing])] };
}

export class Views {
  readonly #slots = new Map<View<unknown>, ViewSlot>();

  /** Readers outside a transaction share one load. */
  read<Value>(view: View<Value>, db: Db): Promise<Value> {
    const slot = this.#slot(view);
    if (slot.loaded) return slot.loaded as Promise<Value>;
    slot.loading ??= this.readAlone(view, db).finally(() => {
      slot.loading = undefined;
    });
    return slot.loading as Promise<Value>;
  }

  /** A transaction must not wait for a shared load, which may itself be waiting for the connection. */
  readAlone<Value>(view: View<Value>, db: Db): Promise<Value> {
    const slot = this.#slot(view);
    if (slot.loaded) return slot.loaded as Promise<Value>;
    return view.load(db, slot.earlier as Earlier<Value> | undefined).then((value) => {
      if (!slot.loaded) slot.earlier = { value, kinds: [] };
      slot.loaded ??= Promise.resolve(value);
      return slot.loaded as Promise<Value>;
    });
  }

  /** For a transaction that has changed the view. What it changed is not committed, so it is kept for nobody. */
  readUncommitted<Value>(view: View<Value>, db: Db, kinds: Iterable<EntryKind>): Promise<Value> {
    const earlier = after(kinds, view, this.#slot(view)) as Earlier<Value> | undefined;
    return view.load(db, earlier && { ...earlier, isUncommitted: true });
  }

  /** A load still in flight keeps the old slot, so its result is never served afterwards. */
  forget(kinds: EntryKind[] | "all"): void {
    for (const [view, slot] of this.#slots) {
      if (kinds === "all") this.#slots.delete(view);
      else if (kinds.some((kind) => view.changedBy(kind))) this.#slots.set(view, { earlier: after(kinds, view, slot) });
    }
  }

  #slot(view: View<unknown>): ViewSlot {
    const slot = this.#slots.get(view) ?? {};
    this.#slots.set(view, slot);
    return slot;
  }
}
