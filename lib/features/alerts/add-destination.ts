import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { conflict, invalid } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { plainNameField, tagsField } from "@/lib/rules/fields";
import { SEVERITIES } from "./alert";
import { FEED_FORMATS } from "./answers";
import { type Secrets, seal, shown } from "./destination";
import { headersField, outboundUrlField } from "./post";
import { newWebhookSecret, webhookSecretField } from "./signed-webhook";

const MAX_DESTINATIONS = 50;
const PAGERDUTY_EVENTS_URL = "https://events.pagerduty.com/v2/enqueue";

const target = { name: plainNameField, url: outboundUrlField, headers: headersField.optional() };

const common = {
  ...target,
  tags: tagsField.default([]),
  minSeverity: z.enum(SEVERITIES).default("info"),
};

export const newDestinationSchema = z.discriminatedUnion("type", [
  z.strictObject({ ...common, type: z.literal("slack") }),
  z.strictObject({
    ...common,
    type: z.literal("pagerduty"),
    url: outboundUrlField.default(PAGERDUTY_EVENTS_URL),
    routingKey: z.string().regex(/^[A-Za-z0-9]{32}$/, "must be 32 letters and digits"),
    // Reminders should not wake anybody.
    minSeverity: z.enum(SEVERITIES).default("error"),
  }),
  z.strictObject({ ...common, type: z.literal("webhook"), secret: webhookSecretField.optional() }),
  z.strictObject({
    ...target,
    type: z.literal("heartbeat"),
    everySeconds: z.int().min(5).max(3600).default(60),
  }),
  z.strictObject({
    ...target,
    type: z.literal("feed"),
    format: z.enum(FEED_FORMATS).default("jsonl"),
    withContent: z.boolean().default(false),
    startAfter: z
      .union([z.int().min(0), z.literal("now")])
      .default(0)
      .describe("A position in the ledger."),
  }),
]);
type NewDestination = z.infer<typeof newDestinationSchema>;

function keyOf(input: NewDestination): string {
  if (input.type === "pagerduty") return input.routingKey;
  return input.type === "webhook" ? (input.secret ?? newWebhookSecret()) : "";
}

function feedOf(input: NewDestination, size: number) {
  if (input.type !== "feed") return undefined;
  const { format, withContent, startAfter } = input;
  const after = startAfter === "now" ? size : startAfter;
  if (after > size) throw invalid("startAfter", `is past the end of the ledger, which is at ${size}`);
  return { format, withContent, after };
}

/** A signing secret that Checksix made is returned here and never again. */
export function addDestination(store: Store, actor: Actor, input: NewDestination) {
  const { name, type, url, headers } = input;
  const id = newId("destination");
  const secrets: Secrets = { url, key: keyOf(input), headers };
  const { tags, minSeverity } = "tags" in input ? input : { tags: [], minSeverity: "info" };
  return store.writer.write(async (tx) => {
    if (await tx.db.destination.findUnique({ where: { name } }))
      throw conflict("destination_exists", `There is already a destination ${JSON.stringify(name)}.`, "name");
    if ((await tx.db.destination.count()) >= MAX_DESTINATIONS)
      throw conflict("too_many_destinations", `There can be at most ${MAX_DESTINATIONS} destinations.`);
    const feed = feedOf(input, tx.nextSeq - 1);
    tx.append(
      { kind: "destination.added", actor, facts: { id, type, tags, minSeverity, ...feed } },
      { content: { name } },
    );
    const row = await tx.db.destination.create({
      data: {
        id,
        name,
        type,
        sealed: seal(store, id, secrets),
        host: new URL(secrets.url).host,
        tags: JSON.stringify(tags),
        minSeverity,
        ...(type === "heartbeat" && { beatEveryMs: input.everySeconds * SECOND_MS, nextBeatAt: tx.now }),
        ...(feed && { format: feed.format, withContent: feed.withContent, sentUpTo: feed.after, sendAt: 0 }),
        createdAt: tx.now,
        createdBy: actor,
        failures: 0,
      },
    });
    return { ...shown(row), secret: type === "webhook" && !input.secret ? secrets.key : undefined };
  });
}
