// Slack's libraries are imported only here and in connection.ts, and only once Slack is used.
import type { KnownBlock, Logger, WebClient } from "@slack/web-api";
import { codeOf, messageOf } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { requireSlack } from "./settings";

export const SLACK_TIMEOUT_MS = 10 * SECOND_MS;

/** The libraries neither retry nor log, since the jobs do both. */
export async function clientOptions(core: Core) {
  const { LogLevel } = await import("@slack/web-api");
  const ignore = () => {};
  const lines = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const logger: Logger = { ...lines, setLevel: ignore, setName: ignore, getLevel: () => LogLevel.ERROR };
  const { CHECKSIX_SLACK_API_URL: slackApiUrl } = requireSlack(core);
  return { logger, slackApiUrl, timeout: SLACK_TIMEOUT_MS, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };
}

const webClient: Service<Promise<WebClient>> = {
  async create(core) {
    const { WebClient } = await import("@slack/web-api");
    return new WebClient(requireSlack(core).CHECKSIX_SLACK_BOT_TOKEN, await clientOptions(core));
  },
};

export interface Failure {
  /** Slack's own code, such as `not_in_channel`, where it gave one. */
  error: string;
  retryAfterMs?: number;
}

export async function failureOf(error: unknown): Promise<Failure> {
  const { WebAPIPlatformError, WebAPIRateLimitedError, WebAPIRequestError } = await import("@slack/web-api");
  if (error instanceof WebAPIPlatformError) return { error: error.data.error };
  if (error instanceof WebAPIRateLimitedError)
    return { error: "ratelimited", retryAfterMs: error.retryAfter * SECOND_MS };
  if (error instanceof WebAPIRequestError) return { error: codeOf(error.original.cause) ?? error.original.message };
  return { error: messageOf(error) };
}

export interface Message {
  /** For notifications. Slack reads mentions and links in it, so it must be escaped. */
  text: string;
  blocks: KnownBlock[];
}

/** Posts a message, or with `ts` replaces that one. Slack answers with the channel's id, whatever it was called. */
export async function sendMessage(
  core: Core,
  { channel, ts }: { channel: string; ts?: string | null },
  { text, blocks }: Message,
): Promise<{ channel: string; ts: string } | Failure> {
  const { chat } = await core.service(webClient);
  const message = { channel, text, blocks, parse: "none" } as const;
  try {
    const sent = ts
      ? await chat.update({ ...message, ts })
      : await chat.postMessage({ ...message, mrkdwn: false, unfurl_links: false, unfurl_media: false });
    return { channel: sent.channel ?? channel, ts: sent.ts ?? "" };
  } catch (error) {
    return failureOf(error);
  }
}
