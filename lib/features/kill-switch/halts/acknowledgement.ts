import { z } from "zod";
import { nameField } from "@/lib/rules/fields";

/** What `checksix run` did to a program, and how far it could see. */
export const forceSchema = z.object({
  ended: z.enum(["exited", "killed"]).optional().describe("`killed` if any of its processes needed SIGKILL."),
  frozen: z.literal(true).optional().describe("A drill froze the program, and did not end it."),
  descendants: z
    .enum(["all", "found"])
    .optional()
    .describe("`all` where the kernel accounts for every descendant. `found` where one could have hidden."),
});
export type Force = z.infer<typeof forceSchema>;

export const MAX_FINISHING_TOOLS = 50;

export const acknowledgementSchema = z.object({
  instance: nameField,
  state: z.enum(["stopping", "stopped"]),
  /** The `seq` of the instance's latest heartbeat or fresh state. It shows how much the instance knew. */
  seq: z.int().min(0).optional(),
  /** False from an instance that holds none of the halted runs. It is then not added to the receipt. */
  affected: z.boolean().optional(),
  /** Tools that may not be interrupted, and that it lets finish during a drill. */
  finishing: z.array(nameField).max(MAX_FINISHING_TOOLS).optional(),
  ...forceSchema.shape,
});
export type Acknowledgement = z.infer<typeof acknowledgementSchema>;
