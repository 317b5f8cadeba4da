// Edits to a policy that is not saved yet, and so may not be valid yet. Browsers load this too.
import { canonicalJson, isObject } from "@/lib/base/json";

export type Draft = Record<string, unknown>;

/** People name tools and channels, and one may be called `constructor`. */
export const fieldOf = (value: unknown, key: string): unknown =>
  isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;

export const valueAt = (draft: unknown, path: readonly string[]): unknown => path.reduce(fieldOf, draft);

export const samePolicy = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

export function mapFields(sources: Draft[], change: (key: string) => unknown): Draft {
  const keys = new Set(sources.flatMap(Object.keys));
  return Object.fromEntries([...keys].map((key) => [key, change(key)]).filter(([, value]) => value !== undefined));
}

/** Sets one field, or with `undefined` removes it. A group that this empties goes too, except under `tools`. */
export function withValue(draft: Draft, [key, ...rest]: readonly string[], value: unknown, prune = true): Draft {
  if (key === undefined) return draft;
  let next = value;
  if (rest.length > 0) {
    const inner = fieldOf(draft, key);
    // An empty `tools` allows nothing, and an empty tool is allowed: both differ from absence.
    const mayPrune = prune && key !== "tools";
    const group = withValue(isObject(inner) ? inner : {}, rest, value, mayPrune);
    next = mayPrune && Object.keys(group).length === 0 ? undefined : group;
  }
  return mapFields([draft, { [key]: next }], (name) => (name === key ? next : draft[name]));
}

function without(list: unknown[], others: unknown[]): unknown[] {
  const unwanted = new Set(others.map((item) => canonicalJson(item)));
  return list.filter((item) => !unwanted.has(canonicalJson(item)));
}

/**
 * Makes on `latest` the changes that `draft` made to `base`. Where both changed a field, the draft wins. Where both
 * changed a list, such as the rules, it has the additions and removals of both.
 */
export function reapply(base: unknown, draft: unknown, latest: unknown): unknown {
  if (base === draft || (base !== undefined && draft !== undefined && samePolicy(base, draft))) return latest;
  if (Array.isArray(draft) && Array.isArray(latest)) {
    const before = Array.isArray(base) ? base : [];
    return [...without(draft, without(before, latest)), ...without(latest, [...before, ...draft])];
  }
  if (!isObject(draft) || !isObject(latest)) return draft;
  return mapFields([latest, draft], (key) => reapply(fieldOf(base, key), fieldOf(draft, key), fieldOf(latest, key)));
}
