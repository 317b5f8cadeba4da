import { z } from "zod";
import { nameField } from "@/lib/rules/fields";

/** Clients that do not name themselves stand on receipts as one instance. */
const DEFAULT_INSTANCE = "model-proxy";
/** The name of the core is added to it. */
const MAX_LABEL_LENGTH = 180;

export const clientSchema = z
  .object({
    "x-checksix-run": nameField.optional(),
    "x-checksix-instance": nameField.max(MAX_LABEL_LENGTH).default(DEFAULT_INSTANCE),
    "x-checksix-parent-run": nameField.optional(),
    "x-checksix-parent-token": nameField.optional(),
    "x-claude-code-session-id": z.string().optional(),
  })
  .transform((headers) => ({
    run: headers["x-checksix-run"],
    label: headers["x-checksix-instance"],
    session: headers["x-claude-code-session-id"] || undefined,
    parentRun: headers["x-checksix-parent-run"],
    parentToken: headers["x-checksix-parent-token"],
  }));
/** What a request's headers say of who sends it. `session` is the client's own name for its conversation. */
export type Client = z.output<typeof clientSchema>;
