import { z } from "zod";
import { DAY_MS } from "@/lib/base/time";
import { nameField, noteField, shareField } from "../fields";
import { STAGES } from "../vocabulary";

export const DEFAULT_HOLD_TIMEOUT_MS = 900_000;
export const DEFAULT_HOLD_ALERT_AFTER_MS = 0;
export const DEFAULT_FLAG_LIFETIME_MS = 14 * DAY_MS;
const MAX_VOTERS = 100;
const MAX_EXCEPTIONS = 200;
export const MAX_EXCEPTED_TEXT_LENGTH = 500;

const holdTimeoutField = z
  .int()
  .min(1)
  .max(7 * DAY_MS);

/** Every field that is given must match. */
const exceptionSchema = z.strictObject({
  check: nameField,
  code: nameField.optional(),
  stage: z.enum(STAGES).optional(),
  tool: nameField.optional(),
  peer: nameField.optional(),
  channel: nameField.optional(),
  /** The exact text of the finding's span. */
  text: z.string().min(1).max(MAX_EXCEPTED_TEXT_LENGTH).optional(),
  note: noteField.optional(),
});
export type PolicyException = z.infer<typeof exceptionSchema>;

const quorumSchema = z.strictObject({
  voters: z.array(nameField).min(1, "must name at least one voter").max(MAX_VOTERS),
  veto: z.boolean().optional(),
});
export type QuorumPolicy = z.infer<typeof quorumSchema>;

export const reviewSettings = {
  policy: {
    holdTimeoutMs: holdTimeoutField.optional(),
    holdAlertAfterMs: z.int().min(0).max(DAY_MS).optional(),
    flagLifetimeMs: z
      .int()
      .min(1000)
      .max(365 * DAY_MS)
      .optional(),
    sampleRate: shareField.optional(),
    exceptions: z.array(exceptionSchema).max(MAX_EXCEPTIONS).optional(),
  },
  tool: {
    approval: z.union([z.enum(["person", "none"]), quorumSchema]).optional(),
    holdTimeoutMs: holdTimeoutField.optional(),
  },
};
