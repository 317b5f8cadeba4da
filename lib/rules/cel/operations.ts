// Operators and functions, each at a cost that follows its work. What needs no care here is the library's.
import { Environment } from "@marcbachmann/cel-js";
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import type { Json } from "@/lib/base/json";
import { type Arithmetic, areSameNumber, calculate, isNumeric } from "./numbers";
import { Call, Failure, fromJson, isUnknown, type Scope, type Value } from "./values";

/** Gives undefined if it does not apply to such operands. None of them is a `Failure`, though one may hold some. */
export type Operation = (scope: Scope, a: Value, b: Value, c: Value) => Value | undefined;

const COST = { arithmetic: 4, libraryCall: 20, thrownError: 1000, timeZone: 5000, newPattern: 200_000 };
const CHARS_COMPARED_PER_UNIT = 64;
const CHARS_READ_PER_UNIT = 4;

/** What is unknown might have settled the rule, so it outweighs an error. */
export const graverFailure = (earlier: Failure | undefined, later: Failure): Failure =>
  earlier && (isUnknown(earlier) || !isUnknown(later)) ? earlier : later;

/** Pays for all of a value, and gives any unknown part. */
export function readWhole(scope: Scope, value: Value): Failure | undefined {
  if (value instanceof Failure) return value;
  scope.spend(typeof value === "string" || value instanceof Uint8Array ? 1 + value.length / CHARS_READ_PER_UNIT : 1);
  if (!(Array.isArray(value) || value instanceof Map)) return undefined;
  for (const item of value.values()) {
    const failure = readWhole(scope, item);
    if (failure) return failure;
  }
  return undefined;
}

const library = new Environment({ unlistedVariablesAreDyn: true });

/** `expression` names its operands `a`, `b` and `c`. */
export function fromLibrary(expression: string): Operation {
  const evaluate = library.parse(expression);
  return (scope, a, b, c) => {
    scope.spend(COST.libraryCall);
    const failure = readWhole(scope, [a, b, c]);
    if (failure) return failure;
    try {
      return fromJson(evaluate({ a, b, c }) as Json);
    } catch {
      scope.spend(COST.thrownError);
      return undefined;
    }
  };
}

const equalInLibrary = fromLibrary("a == b");

/** True if `test` gives `settling` for some item. Otherwise a failure, if there was one. */
export function someGives<Item>(
  settling: boolean,
  items: Iterable<Item>,
  test: (item: Item) => boolean | Failure,
): boolean | Failure {
  let failure: Failure | undefined;
  for (const item of items) {
    const result = test(item);
    if (result === settling) return settling;
    if (typeof result !== "boolean") failure = graverFailure(failure, result);
  }
  return failure ?? !settling;
}

export function equal(scope: Scope, a: Value, b: Value): boolean | Failure {
  if (typeof a === "string" && typeof b === "string") {
    scope.spend(a.length === b.length ? 1 + a.length / CHARS_COMPARED_PER_UNIT : 1);
    return a === b;
  }
  scope.spend(1);
  if (a instanceof Failure) return a;
  if (b instanceof Failure) return b;
  if (isNumeric(a) && isNumeric(b)) return areSameNumber(a, b);
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && someGives(false, a.keys(), (at) => equal(scope, a[at] ?? null, b[at] ?? null));
  if (a instanceof Map && b instanceof Map)
    return (
      a.size === b.size && someGives(false, a, ([key, item]) => b.has(key) && equal(scope, item, b.get(key) ?? null))
    );
  return isLibraryObject(a) || isLibraryObject(b) ? equalInLibrary(scope, a, b, null) === true : a === b;
}

const isLibraryObject = (value: Value): boolean =>
  typeof value === "object" &&
  value !== null &&
  !(Array.isArray(value) || value instanceof Map || value instanceof Call);

/** A whole number is one key or index, however it was written. */
export const asKey = (value: Value): Value => (Number.isSafeInteger(value) ? BigInt(value as number) : value);

export function member(scope: Scope, holder: Value, key: Value): Value | undefined {
  if (holder instanceof Call) return holder.field(key, scope);
  if (holder instanceof Map) return holder.get(key);
  return Array.isArray(holder) && typeof key === "bigint" ? holder[Number(key)] : undefined;
}

function ordering(operator: string, holds: <Ordered>(a: Ordered, b: Ordered) => boolean): Operation {
  const otherwise = fromLibrary(`a ${operator} b`);
  return (scope, a, b) => (isNumeric(a) && isNumeric(b) ? holds(a, b) : otherwise(scope, a, b, null));
}

function arithmetic(operator: Arithmetic): Operation {
  const otherwise = fromLibrary(`a ${operator} b`);
  return (scope, a, b) => {
    if (operator === "+" && Array.isArray(a) && Array.isArray(b)) {
      scope.spend(a.length + b.length);
      return a.concat(b);
    }
    if (operator === "+" && typeof a === "string" && typeof b === "string") {
      scope.spend((a.length + b.length) / CHARS_READ_PER_UNIT);
      return a + b;
    }
    scope.spend(COST.arithmetic);
    return isNumeric(a) && isNumeric(b) ? calculate(operator, a, b) : otherwise(scope, a, b, null);
  };
}

export const OPERATORS = {
  "==": equal,
  "!=": (scope, a, b) => {
    const result = equal(scope, a, b);
    return typeof result === "boolean" ? !result : result;
  },
  in: (scope, item, holder) => {
    if (Array.isArray(holder)) return someGives(true, holder, (each) => equal(scope, item, each));
    return holder instanceof Map ? holder.has(asKey(item)) : undefined;
  },
  "<": ordering("<", (a, b) => a < b),
  "<=": ordering("<=", (a, b) => a <= b),
  ">": ordering(">", (a, b) => a > b),
  ">=": ordering(">=", (a, b) => a >= b),
  "+": arithmetic("+"),
  "-": arithmetic("-"),
  "*": arithmetic("*"),
  "/": arithmetic("/"),
  "%": arithmetic("%"),
  "!_": (_scope, a) => (typeof a === "boolean" ? !a : undefined),
  "-_": (_scope, a) => (isNumeric(a) ? -a : undefined),
} satisfies Record<string, Operation>;

const MAX_CACHED_PATTERNS = 2000;
const patterns = new LRUCache<string, RE2JS>({ max: MAX_CACHED_PATTERNS, memoMethod: (text) => RE2JS.compile(text) });

/** The library's own `matches` can backtrack. A pattern that the rule spells out is compiled with the rule. */
export function matcher(literal: string | undefined): Operation {
  const written = literal === undefined ? undefined : patterns.memo(literal);
  return (scope, text, source) => {
    if (typeof text !== "string" || typeof source !== "string") return undefined;
    let pattern = written;
    if (!pattern) {
      scope.spend(COST.newPattern * (1 + source.length / 100));
      try {
        pattern = RE2JS.compile(source);
      } catch {
        return undefined;
      }
    }
    scope.spend(COST.libraryCall + text.length * (1 + pattern.programSize() / 16));
    return pattern.test(text);
  };
}

const sum: Operation = (scope, list) => {
  if (!Array.isArray(list)) return undefined;
  let total: Value = 0n;
  for (const item of list) {
    scope.spend(COST.arithmetic);
    if (item instanceof Failure) return item;
    if (!isNumeric(item) || !isNumeric(total)) return undefined;
    total = calculate("+", total, item);
  }
  return total;
};

const lengthOf = (value: Value): number => (typeof value === "string" || Array.isArray(value) ? value.length : 0);

/** The library's functions that do more than read their operands once. */
function extraCost(name: string, a: Value, b: Value): number {
  if (name === "duration") return lengthOf(a) ** 3 / CHARS_COMPARED_PER_UNIT;
  if (name === "join" || name === "lastIndexOf") return (lengthOf(a) * lengthOf(b)) / CHARS_READ_PER_UNIT;
  if (name === "split") return lengthOf(a);
  return a instanceof Date && typeof b === "string" ? COST.timeZone : 0;
}

export function functionNamed(name: string, operands: number, isMethod: boolean): Operation {
  if (name === "sum") return sum;
  if (name === "dyn") return (_scope, a) => a;
  const names = ["a", "b", "c"].slice(0, operands);
  const call = fromLibrary(isMethod ? `a.${name}(${names.slice(1)})` : `${name}(${names})`);
  if (name === "type") return call;
  return (scope, a, b, c) => {
    if (name === "size" && Array.isArray(a)) return BigInt(a.length);
    if (name === "size" && a instanceof Map) return BigInt(a.size);
    scope.spend(extraCost(name, a, b));
    return call(scope, asKey(a), asKey(b), asKey(c));
  };
}
