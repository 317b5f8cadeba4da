import { z } from "zod";
import { noteField } from "@/lib/rules/fields";

/** A form sends an empty note where there is none. */
export const optionalNote = z.preprocess(
  (note) => (note === "" || note === null ? undefined : note),
  noteField.optional(),
);
