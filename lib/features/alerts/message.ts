// What a destination is told, and how each type of destination is told it.

import type { ChatPostMessageArguments, KnownBlock } from "@slack/web-api";
import { toIso } from "@/lib/base/time";
import { titleOf } from "./alert";
import type { Message } from "./answers";

export function headlineOf({ event, kind, alerts }: Message): string {
  const title = alerts > 1 ? `${titleOf(kind)} (${alerts} alerts)` : titleOf(kind);
  return event === "resolved" ? `Resolved: ${title}` : title;
}

export const escapeForSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const cutTo = (length: number, text: string): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;

/** Escaping can make it five times as long, and Slack asks for at most 4,000 characters. */
const MAX_NOTIFICATION_LENGTH = 500;

/** A Slack message's `text`, which notifications show. */
export const notificationOf = (text: string): string => escapeForSlack(cutTo(MAX_NOTIFICATION_LENGTH, text));

type SlackBody = Pick<ChatPostMessageArguments, "mrkdwn" | "parse" | "unfurl_links" | "unfurl_media"> & {
  text: string;
  blocks: KnownBlock[];
};

/** The summary may quote an agent, so it never stands where Slack reads mentions, links or formatting. */
export function slackBody(message: Message, link: string): SlackBody {
  const headline = headlineOf(message);
  const footer = `${message.severity} · <${escapeForSlack(link)}|Open in Checksix>`;
  return {
    text: notificationOf(`${headline}: ${message.summary}`),
    mrkdwn: false,
    parse: "none",
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: "header", text: { type: "plain_text", text: headline } },
      { type: "section", text: { type: "plain_text", text: message.summary, emoji: false } },
      { type: "context", elements: [{ type: "mrkdwn", text: footer, verbatim: true }] },
    ],
  };
}

/** Events API v2. An update repeats the `dedup_key`, so it adds to the incident and pages nobody again. */
export function pagerDutyBody(message: Message, link: string, routingKey: string): object {
  const event = { routing_key: routingKey, dedup_key: message.page };
  if (message.event === "resolved") return { ...event, event_action: "resolve" };
  return {
    ...event,
    event_action: "trigger",
    payload: {
      summary: `${headlineOf(message)}: ${message.summary}`,
      source: new URL(link).host,
      severity: message.severity,
      timestamp: toIso(message.at),
      class: message.kind,
      custom_details: { alerts: message.alerts },
    },
    client: "Checksix",
    client_url: link,
    links: [{ href: link, text: "Open in Checksix" }],
  };
}

export function webhookBody({ event, at, path, ...data }: Message, link: string): object {
  return { type: `alert.${event}`, timestamp: toIso(at), data: { ...data, url: link } };
}
