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

export const slackChannelsSchema = z.object({
  isSetUp: z.boolean(),
  connectionFault: z.string().optional().describe("Why this core has no connection to Slack."),
  channels: z.array(slackChannelSchema),
});
export type SlackChannels = z.infer<typeof slackChannelsSchema>;
