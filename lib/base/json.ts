import { canonicalJson } from "./canonical-json";

export { markedJson, readJson, unmarkedJson, writeJson } from "./json-text";
export { canonicalJson };

/** A bigint is an integer beyond ±2^53, as `readJson` gives it. `JSON.stringify` refuses one: use `writeJson`. */
export type Json = string | number | bigint | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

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
