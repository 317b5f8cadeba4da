import { setImmediate as nextTurn } from "node:timers/promises";

/** About a millisecond of copying into fresh memory. */
const BYTES_PER_TURN = 1024 * 1024;
/** A body may arrive a byte at a time. */
const MIN_COUNTED_BYTES = 256;

/** The same memory. A Buffer that crosses between threads arrives as a `Uint8Array`. */
export const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

export function* slicesOf(bytes: Uint8Array, length = BYTES_PER_TURN): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += length) yield bytes.subarray(at, at + length);
}

/** As `Buffer.concat`, but it shares the thread, and the result has its memory to itself. */
export async function joinBytes(parts: Uint8Array[]): Promise<Buffer> {
  const whole = Buffer.allocUnsafeSlow(parts.reduce((sum, { length }) => sum + length, 0));
  let [at, copied] = [0, 0];
  for (const part of parts) {
    for (const slice of slicesOf(part)) {
      if (copied >= BYTES_PER_TURN) copied = await nextTurn(0);
      whole.set(slice, at);
      at += slice.length;
      copied += Math.max(slice.length, MIN_COUNTED_BYTES);
    }
  }
  return whole;
}

export function bytesIn(value: unknown, found = new Set<Uint8Array>()): Set<Uint8Array> {
  if (value instanceof Uint8Array) found.add(value);
  else if (typeof value === "object" && value !== null) for (const item of Object.values(value)) bytesIn(item, found);
  return found;
}

function replacing(value: unknown, copies: Map<unknown, Uint8Array>): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return copies.get(value);
  if (bytesIn(value).size === 0) return value;
  if (Array.isArray(value)) return value.map((item) => replacing(item, copies));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, replacing(item, copies)]));
}

/** The value with a copy of its bytes to give away. Posting the original would copy all the memory behind it at once. */
export async function transferable(original: unknown): Promise<{ value: unknown; transferList: ArrayBuffer[] }> {
  const copies = new Map<unknown, Buffer>();
  for (const bytes of bytesIn(original)) copies.set(bytes, await joinBytes([bytes]));
  const transferList = [...copies.values()].map(({ buffer }) => buffer as ArrayBuffer);
  return { value: copies.size > 0 ? replacing(original, copies) : original, transferList };
}
