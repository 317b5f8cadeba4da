// A held step laid out for a person: nothing is cut, and no long value can bury a short one.

import { z } from "zod";
import { type Json, type JsonObject, textOf } from "@/lib/base/json";
import type { HeldField } from "./answers";

/** What a person takes in at a glance. A longer object or list is taken apart. */
const SHORT_LENGTH = 120;
/** Past these, what is left is shown as JSON, so that no step can make the page or the core slow. */
const MAX_FIELDS = 1000;
const MAX_DEPTH = 6;

type Part = { keys: (string | number)[]; value: Json | undefined };

function partsOf({ keys, value }: Part): Part[] {
  if (typeof value !== "object" || value === null) return [];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.map(([key, item]) => ({ keys: [...keys, key], value: item }));
}

export function fieldsOf({ id, run, stage, tool, ...rest }: JsonObject): HeldField[] {
  const parts = partsOf({ keys: [], value: { tool, ...rest } }).filter(({ value }) => value !== undefined);
  const fields: HeldField[] = [];
  // The list grows as it is read, so the outer fields are taken apart first.
  for (const part of parts) {
    const text = textOf(part.value);
    const inner = text.length > SHORT_LENGTH && part.keys.length < MAX_DEPTH ? partsOf(part) : [];
    if (inner.length > 0 && parts.length + inner.length <= MAX_FIELDS) parts.push(...inner);
    else fields.push({ path: z.core.toDotPath(part.keys), text, isText: typeof part.value === "string" });
  }
  const weight = ({ text }: HeldField) => Math.max(text.length, SHORT_LENGTH);
  return fields.sort((a, b) => weight(a) - weight(b));
}
