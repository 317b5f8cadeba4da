import { z } from "zod";
import { nameField } from "@/lib/rules/fields";

/** Clients that do not name themselves stand on receipts as one instance. */
export const DEFAULT_INSTANCE = "model-proxy";
/** The name of the core is added to it. */
const MAX_LABEL_LENGTH = 180;

const percentEncoded = z.string().transform((text, context) => {
  try {
    return decodeURIComponent(text.trim());
  } catch {
    context.addIssue("must be percent-encoded UTF-8");
    return z.NEVER;
  }
});

const labelField = nameField.max(MAX_LABEL_LENGTH);

/** A name with a star after it carries its value percent-encoded. */
export const clientSchema = z
  .object({
    "x-checksix-run": nameField,
    "x-checksix-run*": percentEncoded.pipe(nameField),
    "x-checksix-instance": labelField,
    "x-checksix-instance*": percentEncoded.pipe(labelField),
    "x-checksix-conversation": nameField,
    "x-checksix-conversation*": percentEncoded.pipe(nameField),
    "x-checksix-parent-run": nameField,
    "x-checksix-parent-run*": percentEncoded.pipe(nameField),
    "x-checksix-parent-token": nameField,
    "x-checksix-supervised": z
      .string()
      .transform((list) => list.split(","))
      .pipe(z.array(percentEncoded)),
    "x-claude-code-session-id": z.string(),
  })
  .partial()
  .transform((headers) => {
    const named = (name: "run" | "instance" | "conversation" | "parent-run") =>
      headers[`x-checksix-${name}`] ?? headers[`x-checksix-${name}*`];
    const session = headers["x-claude-code-session-id"] || undefined;
    return {
      run: named("run"),
      label: named("instance") ?? DEFAULT_INSTANCE,
      session,
      conversation: named("conversation") ?? (session && nameField.safeParse(session).data),
      parentRun: named("parent-run"),
      parentToken: headers["x-checksix-parent-token"],
      supervised: headers["x-checksix-supervised"],
    };
  });
/** What a request's headers say of who sends it. `session` is the client's own name for its conversation. */
export type Client = z.output<typeof clientSchema>;
