// A body may be far larger than anything that its route could use. Only the part that its schema names is handed back.
import type { z } from "zod";
import { defineTask } from "@/lib/base/pool/task";
import { parseJson } from "@/lib/base/wire/body";

type Shape = z.core.JSONSchema.JSONSchema;

const isShape = (part: unknown): part is Shape => typeof part === "object" && part !== null && !Array.isArray(part);

/** Enough is left of whatever does not fit for the schema to name the same fault. */
function namedPart(shape: unknown, value: unknown): unknown {
  if (!isShape(shape) || typeof value !== "object" || value === null) return value;
  const kind = Array.isArray(value) ? "array" : "object";
  const [form, another] = (shape.anyOf ?? shape.oneOf ?? [shape]).filter(({ type = kind }) => type === kind);
  if (!form) return Array.isArray(value) ? [] : {};
  if (another || form.type === undefined) return value;
  const { items, maxItems = Number.POSITIVE_INFINITY, properties = {}, additionalProperties } = form;
  if (Array.isArray(value)) return value.slice(0, maxItems + 1).map((item) => namedPart(items, item));
  const shapeOf = (key: string) => (Object.hasOwn(properties, key) ? properties[key] : additionalProperties);
  const firstUnknown = Object.keys(value).find((key) => !shapeOf(key));
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      if (shapeOf(key)) return [[key, namedPart(shapeOf(key), item)]];
      return key === firstUnknown ? [[key, null]] : [];
    }),
  );
}

export default defineTask("named-fields", ({ body, shape }: { body: Uint8Array; shape: Shape }) =>
  namedPart(shape, parseJson(body)),
);
