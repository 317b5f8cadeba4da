// JSON with every digit kept. Ids above 2^53 are common, and `JSON.parse` would make two of them one.
import { parse } from "lossless-json";
import { stringify } from "safe-stable-stringify";

/** A bigint is an integer beyond ±2^53, as `readJson` gives it. `JSON.stringify` refuses one: use `writeJson`. */
export type Json = string | number | bigint | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * RFC 8785: keys sorted by UTF-16 code unit, no white space, numbers and strings as ECMAScript writes them. Beyond it,
 * a bigint is written as its digits, which digests must tell apart, and half a surrogate pair is escaped.
 */
export const canonicalJson = (value: unknown): string => stringify(value) ?? "null";

/** Of an object or an array. Anyone may name a field `constructor`. */
export const ownField = (value: Json | undefined, key: string): Json | undefined =>
  typeof value === "object" && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;

/** What checks read and spans point into: a string as it is, anything else as canonical JSON. */
export function textOf(value: Json | undefined): string {
  if (value === undefined) return "";
  return typeof value === "string" ? value : canonicalJson(value);
}

/** A copy with every string changed, keys included. `key` is the field that holds the string. */
export function mapStrings(value: Json, change: (text: string, key?: string) => string, key?: string): Json {
  if (typeof value === "string") return change(value, key);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, key));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [
      change(name),
      item === undefined ? item : mapStrings(item, change, name),
    ]),
  );
}

/** Python's own limit. Reading an integer takes time that grows with the square of its length. */
export const MAX_INTEGER_DIGITS = 4300;

const isRounded = (value: unknown): boolean => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** Without recursion, since the value's depth may not have been checked yet. */
export function holdsAny(root: unknown, matches: (value: unknown) => boolean): boolean {
  const waiting = [root];
  while (waiting.length > 0) {
    const value = waiting.pop();
    if (typeof value === "object" && value !== null) for (const item of Object.values(value)) waiting.push(item);
    else if (matches(value)) return true;
  }
  return false;
}

export function exactNumber(literal: string): number | bigint {
  const [nearest, digits] = [Number(literal), /^(-?\d+)(?:\.0+)?$/.exec(literal)?.[1]];
  if (digits === undefined || !isRounded(nearest)) return nearest;
  if (digits.length > MAX_INTEGER_DIGITS) throw new RangeError(`An integer has over ${MAX_INTEGER_DIGITS} digits.`);
  return BigInt(digits);
}

/** As `JSON.parse`, but an integer beyond ±2^53 is a bigint. Only a text that holds one pays for the slower parser. */
export function readJson(text: string): Json {
  const value: Json = JSON.parse(text);
  if (!holdsAny(value, isRounded)) return value;
  return parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue }) as Json;
}

/** As `readJson`, but gives `fallback` for text that cannot be read. */
export function readJsonOr<Fallback>(text: string, fallback: Fallback): Json | Fallback {
  try {
    return readJson(text);
  } catch {
    return fallback;
  }
}

/** Random, so that no text can pass for a marked integer. */
const MARK = crypto.getRandomValues(new Uint32Array(4)).join("x");
const MARKED = new RegExp(`"${MARK}:(-?\\d+)"`, "g");
const markInteger = (_key: string, value: unknown) => (typeof value === "bigint" ? `${MARK}:${value}` : value);

/** JSON in which each bigint is a marked string, for code that would round it. */
export const markedJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, markInteger, indent) ?? "null";

export const unmarkedJson = (text: string): string => text.replaceAll(MARKED, "$1");

/** As `JSON.stringify`, but a bigint is written as its digits. */
export function writeJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, null, indent) ?? "null";
  } catch {
    // Only a value that holds one pays for the slower way.
    return unmarkedJson(markedJson(value, indent));
  }
}
