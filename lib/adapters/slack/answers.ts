import { z } from "zod";
import { texts } from "@/lib/base/answer-fields";

export const slackChannelSchema = z.object({
  id: z.string(),
  name: z.string(),
  tags: texts,
  holds: z.boolean(),
  flagChecks: texts,
  lastError: z.string().nullable().describe("Why Slack did not take the latest message."),
});
export type ListedChannel = z.infer<typeof slackChannelSchema>;
