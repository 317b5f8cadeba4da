// Zod pieces that many answers share. Each feature's answers.ts holds schemas only, so that a browser can load it.
import { z } from "zod";
import { LAYERS } from "./layers";

export const seq = z.int().describe("A position in the ledger.");
export const epochMs = z.number().describe("Milliseconds since 1970.");
export const isoTime = z.string().describe("A time in ISO 8601.");
export const texts = z.array(z.string());

/** An object with a whole number under each name. */
export const counts = <const Name extends string>(...names: Name[]) => z.record(z.enum(names), z.int());

export const keyOf = <Key extends string>(table: Record<Key, unknown>) => z.enum(Object.keys(table) as Key[]);

/** RFC 9457. */
export const problemSchema = z.object({
  type: z.string(),
  title: z.string().optional(),
  status: z.int(),
  detail: z.string(),
  code: z.string(),
  layer: z.enum(LAYERS),
  path: z.string().optional().describe("The field at fault."),
});

/** A `Problem` as plain data, which can stand in a batch's answer, or cross from a server action to the browser. */
export const failureSchema = problemSchema
  .omit({ type: true, title: true, detail: true })
  .extend({ message: z.string() });
export type Failure = z.infer<typeof failureSchema>;
