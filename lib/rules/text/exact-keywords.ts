// Ajv knows no bigint, so it is given a rounded copy. The keywords that compare values look at the exact ones.
import type { FuncKeywordDefinition } from "ajv";
import { canonicalJson, isObject, type Json } from "@/lib/base/json";

type Numeric = number | bigint;

/** So that 19.99 is a multiple of 0.01. */
const MULTIPLE_TOLERANCE = 1e-8;

type Keeps = (key: string, value: Json | undefined) => boolean;

export function rounded(value: Json | undefined, keeps?: Keeps): Json | undefined {
  if (typeof value === "bigint") return Number(value);
  if (Array.isArray(value)) return value.map((item) => rounded(item, keeps) ?? null);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, keeps?.(key, item) ? item : rounded(item, keeps)]),
  );
}

/** The parts of a schema that only the keywords below read. */
export const isComparand: Keeps = (key, value) =>
  key === "const" || (!isObject(value) && EXACT_KEYWORDS.some(({ keyword }) => keyword === key));

export const pointerParts = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));

/** The `this` of a validation. It is given `exact` only where rounding changed the value. */
export type Original = { exact?: Json };

function keyword<Setting, Value extends Json>(
  name: string,
  type: FuncKeywordDefinition["type"],
  passes: (setting: Setting, value: Value) => boolean,
  message: (setting: Setting) => string,
): FuncKeywordDefinition {
  return {
    keyword: name,
    type,
    errors: false,
    error: { message: ({ schema }) => message(schema) },
    validate(this: Original, setting: Setting, given: Value, _schema: unknown, place?: { instancePath: string }) {
      // A text is never rounded, and under `propertyNames` it has no path of its own.
      if (this.exact === undefined || typeof given === "string") return passes(setting, given);
      const parts = pointerParts(place?.instancePath ?? "");
      return passes(
        setting,
        parts.reduce((value, part) => Reflect.get(Object(value), part), this.exact as Value),
      );
    },
  } as FuncKeywordDefinition;
}

const bound = (name: string, sign: string, passes: (limit: Numeric, value: Numeric) => boolean) =>
  keyword(name, "number", passes, (limit) => `must be ${sign} ${limit}`);

function isMultiple(factor: Numeric, value: Numeric): boolean {
  const isWhole = (number: Numeric) => typeof number === "bigint" || Number.isInteger(number);
  if (isWhole(factor) && isWhole(value)) return BigInt(value) % BigInt(factor) === 0n;
  const quotient = Number(value) / Number(factor);
  return Math.abs(Math.round(quotient) - quotient) <= MULTIPLE_TOLERANCE;
}

function isAmong(allowed: Json[], value: Json): boolean {
  if (typeof value === "string") return allowed.includes(value);
  const text = canonicalJson(value);
  return allowed.some((item) => canonicalJson(item) === text);
}

export const EXACT_KEYWORDS = [
  bound("maximum", "<=", (limit, value) => value <= limit),
  bound("minimum", ">=", (limit, value) => value >= limit),
  bound("exclusiveMaximum", "<", (limit, value) => value < limit),
  bound("exclusiveMinimum", ">", (limit, value) => value > limit),
  keyword("multipleOf", "number", isMultiple, (factor) => `must be multiple of ${factor}`),
  keyword(
    "const",
    undefined,
    (only: Json, value) => isAmong([only], value),
    () => "must be equal to constant",
  ),
  keyword(
    "enum",
    undefined,
    isAmong,
    (allowed) => `must be equal to one of the allowed values: ${canonicalJson(allowed).slice(0, 200)}`,
  ),
  // Ajv's own would also compare every pair.
  keyword(
    "uniqueItems",
    "array",
    (unique: boolean, items: Json[]) => !unique || new Set(items.map(canonicalJson)).size === items.length,
    () => "must not hold an item twice",
  ),
];
