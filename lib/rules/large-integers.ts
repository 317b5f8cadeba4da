// RFC 8785 has no number beyond a double, so the ledger keeps a larger integer as text, and notes which texts those are.
import { holdsAny, isObject, type Json, type JsonObject } from "@/lib/base/json";

export const holdsLargeInteger = (value: unknown): boolean => holdsAny(value, (item) => typeof item === "bigint");

/** Visits texts and large integers in the order in which canonical JSON writes them, and counts them from 0. */
function mapInOrder(content: JsonObject, change: (value: string | bigint, place: number) => Json): JsonObject {
  let place = 0;
  const mapFields = (object: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.keys(object)
        .sort()
        .map((key) => [key, map(object[key])]),
    );
  function map(value: Json | undefined): Json | undefined {
    if (typeof value === "string" || typeof value === "bigint") return change(value, place++);
    if (Array.isArray(value)) return value.map((item) => map(item) ?? null);
    return isObject(value) ? mapFields(value) : value;
  }
  return mapFields(content);
}

/** How many places the content takes up. */
export function countTexts(content: object): number {
  let count = 0;
  mapInOrder(content as JsonObject, () => ++count);
  return count;
}

export function withIntegersAsText<Content extends object>(content: Content): Content & { largeIntegers?: number[] } {
  if (!holdsLargeInteger(content)) return content;
  const largeIntegers: number[] = [];
  const fields = mapInOrder(content as JsonObject, (value, place) => {
    if (typeof value === "bigint") largeIntegers.push(place);
    return String(value);
  });
  return { ...(fields as Content), largeIntegers };
}

export function withIntegersRestored<Content extends object>(content: Content): Content {
  const { largeIntegers, ...fields } = content as JsonObject;
  if (!Array.isArray(largeIntegers)) return content;
  const places = new Set(largeIntegers);
  return mapInOrder(fields, (value, place) => (places.has(place) ? BigInt(value) : value)) as Content;
}
