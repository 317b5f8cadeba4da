import { z } from "zod";

export const healthSchema = z.object({
  ready: z.boolean().describe("Whether steps can be recorded. Only the store decides that."),
  parts: z.record(
    z.enum(["store", "scheduler", "alerts", "dashboard"]),
    z.object({
      state: z.enum(["ok", "failing", "off"]),
      detail: z.string().optional(),
      faults: z
        .array(z.object({ job: z.string(), text: z.string(), screen: z.string().optional() }))
        .optional()
        .describe("Each failing job, by its name in the log, with the path of the screen that shows more."),
    }),
  ),
});
export type Health = z.infer<typeof healthSchema>;
