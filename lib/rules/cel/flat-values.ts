// A parsed value as a flat list, from which another thread can build it a little at a time.
import type { Unknown } from "../answers";
import { Failure, UNKNOWN, type Value } from "./values";

interface Part {
  /** The place of the list or map that holds it. The first part is the whole. */
  holder?: number;
  key?: Value;
  /** A list or a map comes empty. */
  value: Value;
  unknown?: Unknown;
}

export function partsOf(whole: Value): Part[] {
  const parts: Part[] = [{ value: whole }];
  for (const [holder, part] of parts.entries()) {
    const { value } = part;
    if (value instanceof Failure) Object.assign(part, { value: null, unknown: value.unknown });
    if (!(Array.isArray(value) || value instanceof Map)) continue;
    for (const [key, item] of value.entries()) parts.push({ holder, key, value: item });
    part.value = value instanceof Map ? new Map() : [];
  }
  return parts;
}

/** `made` has the value of each earlier part. */
export function addPart(made: Value[], { holder, key, value, unknown }: Part): void {
  const [item, within] = [unknown ? UNKNOWN[unknown] : value, holder === undefined ? null : made[holder]];
  if (within instanceof Map) within.set(key, item);
  else if (Array.isArray(within)) within.push(item);
  made.push(item);
}
