// A field that a person's request holds and Checksix does not know may be a limit that they are counting on.
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { invalid } from "@/lib/base/problem";

type Shape = z.core.JSONSchema.JSONSchema;
type Unknown = { path: PropertyKey[]; known: string[] };

const MAX_SHOWN_LENGTH = 200;
const shapes = new WeakMap<z.ZodType, Shape>();

/** The input that `schema` takes, as JSON Schema. `closed` allows no fields but those that it names. */
export const shapeOf = (schema: z.ZodType, closed: boolean): Shape =>
  z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (closed && jsonSchema.properties) jsonSchema.additionalProperties ??= false;
    },
  });

const isShape = (part: unknown): part is Shape => typeof part === "object" && part !== null && !Array.isArray(part);

/** Whether the value is meant as this form of a union. */
function isMeantAs({ type, properties = {}, required = [] }: Shape, value: object): boolean {
  if (type !== undefined && type !== (Array.isArray(value) ? "array" : "object")) return false;
  return required.every((name) => {
    const field = properties[name];
    return !isShape(field) || field.const === undefined || field.const === Reflect.get(value, name);
  });
}

/** Any other fault is left for the schema to name. */
function findUnknown(shape: unknown, value: unknown, path: PropertyKey[]): Unknown | undefined {
  if (!isShape(shape) || typeof value !== "object" || value === null) return undefined;
  const forms = shape.oneOf ?? shape.anyOf;
  if (forms) {
    const found = forms.filter((form) => isMeantAs(form, value)).map((form) => findUnknown(form, value, path));
    return found.includes(undefined) ? undefined : found[0];
  }
  const { items, properties = {}, additionalProperties } = shape;
  const inList = Array.isArray(value);
  for (const [key, item] of inList ? value.entries() : Object.entries(value)) {
    const field = inList ? items : Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    if (field === false)
      return { path: [...path, String(key).slice(0, MAX_SHOWN_LENGTH)], known: Object.keys(properties) };
    const found = findUnknown(field, item, [...path, key]);
    if (found) return found;
  }
  return undefined;
}

export function closedShapeOf(schema: z.ZodType): Shape {
  const shape = shapes.get(schema) ?? shapeOf(schema, true);
  shapes.set(schema, shape);
  return shape;
}

/** As `parse`, but a field that `schema` would drop, at any depth, is a 400 that names it. */
export function parseExactly<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const found = findUnknown(closedShapeOf(schema), input, []);
  if (!found) return parse(schema, input);
  const known = found.known.length > 0 ? `The fields here are ${found.known.join(", ")}.` : "None is taken here.";
  throw invalid(z.core.toDotPath(found.path), `is not a known field. ${known}`);
}
