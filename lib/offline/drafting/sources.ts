// Where a value stands in an earlier call, and how to say so in CEL.
import type { Value } from "@/lib/rules/cel/values";

const MAX_DEPTH = 4;
const MAX_ID_LENGTH = 200;

/** Any item of a list, and any key of a map. No field's name can be either. */
const [ITEM, KEY] = ["[]", "{}"];
/** A key with more digits, or other marks, is data. It must not end up in a rule. */
const FIELD_NAME = /^[A-Za-z_][A-Za-z_ -]{0,40}\d?$/;
const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

export type Fields = Map<Value, Value>;
export type Id = string | number | bigint;

/** The path begins with `args` or `output`. */
export interface Source {
  tool: string;
  path: string[];
}

export interface Sighting extends Source {
  /** What the call said about the value: the object around it, or the whole output if it was an argument. */
  record?: Fields;
}

export const keyOf = ({ tool, path }: Source): string => JSON.stringify([tool, path]);

export const isId = (value: Value): value is Id =>
  typeof value === "string"
    ? value !== "" && value.length <= MAX_ID_LENGTH
    : typeof value === "bigint" || Number.isInteger(value);

export const isFieldName = (key: Value): key is string => typeof key === "string" && FIELD_NAME.test(key);

const fieldsOf = (value: Value): Fields | undefined => (value instanceof Map ? value : undefined);

/** Each value in a call that an argument of a later one could be. */
export function sightingsIn(tool: string, args: Value, output: Value): Map<Id, Sighting[]> {
  const sightings = new Map<Id, Sighting[]>();
  function see(value: Value, path: string[], record: Fields | undefined): void {
    if (!isId(value)) return;
    const known = sightings.get(value) ?? [];
    if (!known.some((other) => String(other.path) === String(path))) known.push({ tool, path, record });
    sightings.set(value, known);
  }
  function visit(value: Value, path: string[], record?: Fields): void {
    see(value, path, record);
    if (path.length > MAX_DEPTH) return;
    if (Array.isArray(value)) for (const item of value) visit(item, [...path, ITEM]);
    for (const [key, inner] of fieldsOf(value) ?? []) {
      if (isFieldName(key)) visit(inner, [...path, key], fieldsOf(value));
      else see(key, [...path, KEY], fieldsOf(inner));
    }
  }
  // A call that gives a list is a search, and its arguments are only filters.
  const asked = Array.isArray(output) ? undefined : fieldsOf(args);
  for (const [key, value] of asked ?? []) if (isFieldName(key)) see(value, ["args", key], fieldsOf(output));
  visit(output, ["output"]);
  return sightings;
}

export const literal = (value: string | boolean): string =>
  typeof value === "string" && /^[\w .:/-]*$/.test(value) ? `'${value}'` : JSON.stringify(value);

export const field = (of: string, name: string): string =>
  /^\w+$/.test(name) && !RESERVED.test(name) ? `${of}.${name}` : `${of}[${literal(name)}]`;

/** Says that the call `c` holds `id` at the source, and that `condition` is true of its record. */
export function holds({ tool, path }: Source, id: string, condition?: (record: string) => string): string {
  const and = (record: string) => (condition ? ` && ${condition(record)}` : "");
  function below(place: string, [part = "", ...rest]: string[]): string {
    if (part === KEY) return `${id} in ${place}${and(`${place}[${id}]`)}`;
    if (part === ITEM) {
      const item = place.startsWith("c.") ? "item" : "inner";
      return rest.length === 0 ? `${id} in ${place}` : `${place}.exists(${item}, ${below(item, rest)})`;
    }
    if (rest.length > 0) return below(field(place, part), rest);
    return `${field(place, part)} == ${id}${and(path[0] === "args" ? "c.output" : place)}`;
  }
  return `c.tool == ${literal(tool)} && ${below("c", path)}`;
}
