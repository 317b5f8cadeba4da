import { z } from "zod";
import { faultIn } from "@/sdk/typescript/src/labels";

export const labelsSchema = z.record(z.string(), z.string()).superRefine((labels, context) => {
  const message = faultIn(labels);
  if (message) context.addIssue({ code: "custom", message });
});

/** A JSON object of texts, as a query carries it. */
export const labelsParameter = z
  .string()
  .transform((text, context): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      context.addIssue({ code: "custom", message: "must be a JSON object of texts" });
      return z.NEVER;
    }
  })
  .pipe(labelsSchema);
