// What Slack and PagerDuty take, as far as Checksix uses it. Every object is closed, so a new field or block fails
// until someone has looked it up.
import type { KnownBlock } from "@slack/web-api";
import { z } from "zod";

const text = (maxLength: number) => z.string().min(1).max(maxLength);
const of = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

const plainText = (maxLength: number) => of("plain_text", { text: text(maxLength), emoji: z.boolean().optional() });
const markup = of("mrkdwn", { text: text(3000), verbatim: z.boolean().optional() });
const richTexts = z.array(of("text", { text: text(3000), style: z.strictObject({ bold: z.boolean() }).optional() }));
const button = of("button", {
  text: plainText(75),
  action_id: text(255),
  value: text(2000),
  style: z.enum(["primary", "danger"]).optional(),
});

/** The compiler holds its shapes to Slack's own types, whose comments give the limits. */
const block = z.discriminatedUnion("type", [
  of("header", { text: plainText(150) }),
  of("section", { text: plainText(3000) }),
  of("context", { elements: z.array(markup).min(1).max(10) }),
  of("actions", { elements: z.array(button).min(1).max(25) }),
  of("rich_text", {
    elements: z.array(
      z.union([
        of("rich_text_section", { elements: richTexts }),
        of("rich_text_preformatted", { elements: richTexts }),
      ]),
    ),
  }),
]) satisfies z.ZodType<KnownBlock>;

/** What every message has, whether it goes to the Web API, an incoming webhook or a response address. */
export const slackMessage = z.object({ text: text(4000), blocks: z.array(block).min(1).max(50) });

const event = { routing_key: z.string().length(32), dedup_key: text(255) };

/** Events API v2: `POST /enqueue` in PagerDuty's api-schema, with the limits of its developer docs. */
export const pagerDutyEvent = z.discriminatedUnion("event_action", [
  z.strictObject({ ...event, event_action: z.literal("resolve") }),
  z.strictObject({
    ...event,
    event_action: z.literal("trigger"),
    payload: z.strictObject({
      summary: text(1024),
      source: z.string().min(1),
      severity: z.enum(["critical", "error", "warning", "info"]),
      timestamp: z.iso.datetime().optional(),
      class: z.string().optional(),
      custom_details: z.looseObject({}).optional(),
    }),
    client: z.string().optional(),
    client_url: z.url().optional(),
    links: z.array(z.strictObject({ href: z.url(), text: z.string().optional() })).optional(),
  }),
]);
