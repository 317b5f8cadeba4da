// What a task gives back may be as large as its input. Packed, it passes through the main thread unread.
import { setImmediate as nextTurn } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { isMainThread } from "node:worker_threads";

/** Packing takes about 8 KB until the next full collection, so 100,000 tiny values are better left as they are. */
const MAX_UNPACKED_SIZE = 2048;
const SIZE_OF_VALUE = 16;
const PAGE_LENGTH = 100;

/** A value, or its bytes if a worker made it. Only a task unpacks one. */
export type Packed<Value> = Value | (Uint8Array & { readonly packs?: Value });

/** What is left of `room` after the value. It looks no further once none is. */
function roomAfter(value: unknown, room: number): number {
  let left = room - SIZE_OF_VALUE - (typeof value === "string" ? value.length : 0);
  if (typeof value !== "object" || value === null) return left;
  if (value instanceof Uint8Array) return -1;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (left < 0) break;
    left = roomAfter(Reflect.get(value, key), left - String(key).length);
  }
  return left;
}

/** A task that runs in place had a small input, and packs nothing. */
export function pack<Value>(value: Value): Packed<Value> {
  const isKept = isMainThread || value instanceof Uint8Array || roomAfter(value, MAX_UNPACKED_SIZE) >= 0;
  return isKept ? value : serialize(value);
}

export const unpack = <Value>(packed: Packed<Value>): Value =>
  packed instanceof Uint8Array ? deserialize(packed) : packed;

/** About the size of plain data, of which anything large is packed or flat. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  if (typeof value !== "object" || value === null) return 4;
  return Object.values(value).reduce((sum: number, item) => sum + sizeOf(item) + 4, 0);
}

/** A list of any length that the main thread goes through. Each item is small, apart from what is packed within it. */
export type Paged<Item> = Packed<Item[]>[];

export const paged = <Item>(items: Item[]): Paged<Item> =>
  Array.from({ length: Math.ceil(items.length / PAGE_LENGTH) }, (_, page) =>
    pack(items.slice(page * PAGE_LENGTH, (page + 1) * PAGE_LENGTH)),
  );

/** One page in each turn of the event loop. Bytes within a page are not copied. */
export async function* pagesOf<Item>(list: Paged<Item>): AsyncGenerator<Item[]> {
  for (const [place, page] of list.entries()) {
    if (place > 0) await nextTurn();
    yield unpack(page);
  }
}

export async function* itemsOf<Item>(list: Paged<Item>): AsyncGenerator<Item> {
  for await (const page of pagesOf(list)) yield* page;
}
