import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { conflict } from "@/lib/base/problem";
import type { Settings } from "@/lib/base/settings";
import { outboundUrlField } from "@/lib/features/alerts/post";
import type { Core, Service } from "@/lib/features/core";

const settingsSchema = z.object({
  CHECKSIX_SLACK_APP_TOKEN: z
    .string()
    .trim()
    .startsWith("xapp-", "must be an app-level token, which begins with xapp-"),
  CHECKSIX_SLACK_BOT_TOKEN: z.string().trim().startsWith("xoxb-", "must be a bot token, which begins with xoxb-"),
  CHECKSIX_SLACK_API_URL: outboundUrlField.optional(),
});

/** Undefined where Slack is not set up. */
export const readSlackSettings = ({ slack }: Settings) => slack && parse(settingsSchema, slack);

export const slackSettings: Service<ReturnType<typeof readSlackSettings>> = {
  create: ({ settings }) => readSlackSettings(settings),
};

export function requireSlack(core: Core) {
  const settings = core.service(slackSettings);
  if (settings) return settings;
  throw conflict("no_slack", "Slack is not set up. Set CHECKSIX_SLACK_APP_TOKEN and CHECKSIX_SLACK_BOT_TOKEN.");
}
