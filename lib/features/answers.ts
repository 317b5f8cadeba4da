import { z } from "zod";

export const healthSchema = z.object({
  ready: z.boolean().describe("Whether steps can be recorded. Only the store decides that."),
  parts: z.record(
    z.enum(["store", "scheduler", "alerts", "dashboard"]),
    z.object({ state: z.enum(["ok", "failing", "off"]), detail: z.string().optional() }),
  ),
});
export type Health = z.infer<typeof healthSchema>;
