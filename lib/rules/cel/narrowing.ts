// Many rules look for calls by the same fields. Each such field is read once for a decision, and not once for each rule.
import { asKey, member } from "./operations";
import type { Scope, Value } from "./values";

const MAX_KEY_LENGTH = 200;
const ITEMS_SKIPPED_PER_UNIT = 4;

/** Two keys are equal in CEL just when they are in JavaScript. */
function keyOf(value: Value | undefined): Value | undefined {
  if (typeof value === "string") return value.length <= MAX_KEY_LENGTH ? value : undefined;
  const key = asKey(value ?? null);
  return typeof key === "bigint" ? key : undefined;
}

/** Gives a list without the items whose value at `path` is surely not the one wanted. */
export function narrowing(path: string[]): (scope: Scope, items: Value[], wanted: Value) => Value[] {
  const name = path.join(".");
  function indexOf(scope: Scope, items: Value[]) {
    scope.spend(items.length * path.length);
    const keys = items.map((item) => keyOf(path.reduce((held, field) => member(scope, held, field) ?? null, item)));
    return { keys, found: new Map<Value, Value[]>() };
  }
  return (scope, items, wanted) => {
    const key = keyOf(wanted);
    if (key === undefined) return items;
    const indexes = kept(scope.indexes, items, () => new Map());
    const { keys, found } = kept(indexes, name, () => indexOf(scope, items));
    return kept(found, key, () => {
      scope.spend(items.length / ITEMS_SKIPPED_PER_UNIT);
      return items.filter((_item, at) => keys[at] === undefined || keys[at] === key);
    });
  };
}

function kept<Key, Kept>(map: Map<Key, Kept>, key: Key, make: () => Kept): Kept {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
