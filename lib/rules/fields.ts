// Zod pieces that many inputs share.
import { z } from "zod";
import type { Json } from "@/lib/base/json";

export const MAX_NAME_LENGTH = 200;
export const MAX_NOTE_LENGTH = 2000;
export const MAX_LIST_LENGTH = 1000;
const MAX_TAGS = 32;
/** With these, sums over any run stay exact in a double. */
export const MAX_TOKENS = 1e12;
export const MAX_USD = 1e6;

/** PostgreSQL cannot store NUL, and neither database can store half a surrogate pair. */
export const storable = (text: string): boolean => text.isWellFormed() && !text.includes("\0");
const UNSTORABLE = "must not hold a NUL or half a surrogate pair";

/** An id or a name. */
export const nameField = z
  .string()
  .min(1, "must not be empty")
  .max(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters`)
  .refine(storable, UNSTORABLE);

/** A name that people type and that stands in URLs: of an agent, a person or a tag. */
export const plainNameField = nameField
  .refine((name) => name === name.trim() && !/\p{Cc}/u.test(name), "must not hold control characters or end in a space")
  .refine((name) => name !== "." && name !== "..", "must not be . or ..");

export const tagsField = z
  .array(plainNameField)
  .max(MAX_TAGS)
  .transform((tags) => [...new Set(tags)]);

/** A person's reason or note. */
export const noteField = z
  .string()
  .trim()
  .min(1, "must not be empty")
  .max(MAX_NOTE_LENGTH, `must be at most ${MAX_NOTE_LENGTH} characters`)
  .refine(storable, UNSTORABLE);

export const namesField = z.array(nameField).max(MAX_LIST_LENGTH);
export const tokensField = z.int().min(0).max(MAX_TOKENS);
export const usdField = z.number().min(0).max(MAX_USD);
export const shareField = z.number().min(0).max(1);

/** It came from `readJson`, so walking it again would prove nothing. */
export const jsonField = z.unknown() as z.ZodType<Json, Json>;

export const toMicroUsd = (usd: number): number => Math.round(usd * 1e6);
export const toUsd = (microUsd: number): number => microUsd / 1e6;
