import { z } from "zod";
import { nameField } from "@/lib/rules/fields";

/** Clients that do not name themselves stand on receipts as one instance. */
export const DEFAULT_INSTANCE = "model-proxy";
/** The name of the core is added to it. */
const MAX_LABEL_LENGTH = 180;

/** A header cannot carry every name as it is. */
const percentEncoded = z.string().transform((text, context) => {
  try {
    return decodeURIComponent(text.trim());
  } catch {
    context.addIssue("must be percent-encoded UTF-8");
    return z.NEVER;
  }
});

export const clientSchema = z
  .object({
    "x-checksix-run": nameField.optional(),
    "x-checksix-run*": percentEncoded.pipe(nameField).optional(),
    "x-checksix-conversation": nameField.optional(),
    "x-checksix-supervised": z.string().transform((list) => list.split(",")).pipe(z.array(percentEncoded)).optional(),
    "x-checksix-instance": nameField.max(MAX_LABEL_LENGTH).default(DEFAULT_INSTANCE),
    "x-checksix-parent-run": nameField.optional(),
    "x-checksix-parent-token": nameField.optional(),
    "x-claude-code-session-id": z.string().optional(),
  })
  .transform((headers) => ({
    run: headers["x-checksix-run"] ?? headers["x-checksix-run*"],
    conversation: headers["x-checksix-conversation"],
    supervised: headers["x-checksix-supervised"],
    label: headers["x-checksix-instance"],
    session: headers["x-claude-code-session-id"] || undefined,
    parentRun: headers["x-checksix-parent-run"],
    parentToken: headers["x-checksix-parent-token"],
  }));
/** What a request's headers say of who sends it. `session` is the client's own name for its conversation. */
export type Client = z.output<typeof clientSchema>;
