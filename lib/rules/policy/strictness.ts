// How two values of one setting compare, and what follows from that for two tags and for a team.
import { canonicalJson, isObject } from "@/lib/base/json";
import { type Action, PRECEDENCE } from "../vocabulary";
import { fieldOf, mapFields, samePolicy } from "./draft";

interface Order<Value> {
  /** What lets through no more than either does, or undefined if there is no such value. */
  stricter(one: Value, other: Value): Value | undefined;
  /** Two tags may not differ in it, since it is no limit, action or allow-list. */
  mustAgree?: true;
  /** Any value but the fleet's own may loosen. */
  fleetOnly?: true;
}

/** Every field must be listed, so a new one does not compile until it says what is stricter. */
type Fields<Group> = { [Field in keyof Group]-?: Strictness<NonNullable<Group[Field]>> };

/** `each` is for a record, whose keys people choose. */
type Strictness<Value> = Order<Value> | { fields: Fields<Value> } | { each: Order<Value[keyof Value]> } | "adds up";

type AnyGroup = { fields: Record<string, AnyStrictness> } | { each: AnyStrictness };
export type AnyStrictness = Order<unknown> | AnyGroup | "adds up";

/** Checked against the schema's type, and then walked without it. */
export const tableOf = <Group>(fields: Fields<Group>) => ({ fields }) as AnyGroup;

export const lower: Order<number> = { stricter: Math.min };
export const higher: Order<number> = { stricter: Math.max };
export const identical = { stricter: <Value>(one: Value, other: Value) => (samePolicy(one, other) ? one : undefined) };

export const ranked = <Value>(mildestFirst: readonly Value[]): Order<Value> => ({
  stricter: (one, other) => (mildestFirst.indexOf(other) > mildestFirst.indexOf(one) ? other : one),
});

export const allOfBoth: Order<string[]> = {
  stricter: (one, other) => [...one, ...other.filter((item) => !one.includes(item))],
};

/** For an allow-list, one of whose items may cover several. */
export const commonPart = <Item>(covers: (wide: Item, narrow: Item) => boolean): Order<Item[]> => ({
  stricter(one, other) {
    const isIn = (list: Item[], item: Item) => list.includes(item) || list.some((wide) => covers(wide, item));
    const kept = one.filter((item) => isIn(other, item));
    return [...kept, ...other.filter((item) => isIn(one, item) && !isIn(kept, item))];
  },
});

/** Hears of each setting at fault. */
export type Notice = (path: string[]) => void;

export const below =
  (notice: Notice | undefined, ...keys: string[]): Notice =>
  (path) =>
    notice?.([...keys, ...path]);

export const isGroup = (strictness: AnyStrictness): strictness is AnyGroup =>
  typeof strictness === "object" && !("stricter" in strictness);

/** A field that the table does not know, such as one that a newer core stored, is never taken to be stricter. */
export const strictnessOf = (group: AnyGroup, key: string): AnyStrictness =>
  "each" in group ? group.each : (group.fields[key] ?? { ...identical, fleetOnly: true });

const mapGroups = (groups: unknown[], change: (key: string) => unknown) => mapFields(groups.filter(isObject), change);

/** What holds under two tags. A conflict is refused before it can arise, and here still has an answer. */
export function underBoth(strictness: AnyStrictness, one: unknown, other: unknown, onConflict?: Notice): unknown {
  if (one === undefined || other === undefined) return one ?? other;
  if (strictness === "adds up") return [one, other].flat();
  if (isGroup(strictness))
    return mapGroups([one, other], (key) =>
      underBoth(strictnessOf(strictness, key), fieldOf(one, key), fieldOf(other, key), below(onConflict, key)),
    );
  const stricter = strictness.stricter(one, other);
  if (stricter === undefined || (strictness.mustAgree && !samePolicy(one, other))) onConflict?.([]);
  return stricter ?? one;
}

/** A rule or a tripwire. */
type Acting = { name: string; action?: Action };

/** Whether `items` has this one, as it is or with a graver action. `usual` is the action of one that names none. */
export const holdsAsGrave = (items: Acting[], { action, ...rest }: Acting, usual: Action): boolean =>
  items.some(
    ({ action: other = usual, ...others }) =>
      others.name === rest.name &&
      PRECEDENCE.indexOf(other) >= PRECEDENCE.indexOf(action ?? usual) &&
      samePolicy(others, rest),
  );

/**
 * A team's list repeats what the fleet's admin put in it. Only an item that does nothing gives way to its graver copy,
 * since a tripwire may count the findings of any other.
 */
function withTeamsItems(set: Acting[] = [], own: Acting[]): Acting[] {
  if (set.length === 0) return own;
  const texts = new Set(set.map((item) => canonicalJson(item)));
  const added = own.filter((item) => !texts.has(canonicalJson(item)));
  const givesWay = (item: Acting) =>
    (item.action === "off" || item.action === "shadow") && holdsAsGrave(added, item, "deny");
  return [...set.filter((item) => !givesWay(item)), ...added];
}

/** What a team may not loosen. */
interface Floor {
  set: unknown;
  /** What applies where nothing is set. */
  defaults: unknown;
}

/** The floor, with each of the team's values that is at least as strict. */
export function tightened(
  strictness: AnyStrictness,
  { set, defaults }: Floor,
  own: unknown,
  onLooser?: Notice,
): unknown {
  if (own === undefined) return set;
  if (strictness === "adds up") return withTeamsItems(set as Acting[] | undefined, own as Acting[]);
  if (isGroup(strictness))
    return mapGroups([set, own], (key) => {
      const floor = { set: fieldOf(set, key), defaults: fieldOf(defaults, key) };
      return tightened(strictnessOf(strictness, key), floor, fieldOf(own, key), below(onLooser, key));
    });
  const least = set ?? defaults;
  if (least === undefined && !strictness.fleetOnly) return own;
  const order: Order<unknown> = strictness.fleetOnly ? identical : strictness;
  const stricter = least === undefined ? undefined : order.stricter(own, least);
  if (samePolicy(stricter, own)) return own;
  onLooser?.([]);
  return stricter === undefined || samePolicy(stricter, least) ? set : stricter;
}
