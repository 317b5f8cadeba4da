import { z } from "zod";
import { newId } from "@/lib/base/ids";
import { conflict } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { plainNameField, tagsField } from "@/lib/rules/fields";
import { SEVERITIES } from "./alert";
import { type Secrets, seal, shown } from "./destination";
import { outboundUrlField } from "./post";
import { newWebhookSecret, webhookSecretField } from "./signed-webhook";

const MAX_DESTINATIONS = 50;
const PAGERDUTY_EVENTS_URL = "https://events.pagerduty.com/v2/enqueue";

const common = {
  name: plainNameField,
  url: outboundUrlField,
  tags: tagsField.default([]),
  minSeverity: z.enum(SEVERITIES).default("info"),
};

export const newDestinationSchema = z.discriminatedUnion("type", [
  z.strictObject({ ...common, type: z.literal("slack") }),
  z.strictObject({
    ...common,
    type: z.literal("pagerduty"),
    url: outboundUrlField.default(PAGERDUTY_EVENTS_URL),
    routingKey: z.string().regex(/^[A-Za-z0-9]{32}$/, "must be the 32 characters of an integration key"),
    // Reminders should not wake anybody.
    minSeverity: z.enum(SEVERITIES).default("error"),
  }),
  z.strictObject({ ...common, type: z.literal("webhook"), secret: webhookSecretField.optional() }),
  z.strictObject({
    name: common.name,
    url: common.url,
    type: z.literal("heartbeat"),
    everySeconds: z.int().min(5).max(3600).default(60),
  }),
]);
type NewDestination = z.infer<typeof newDestinationSchema>;

function secretsOf(input: NewDestination): Secrets {
  if (input.type === "pagerduty") return { url: input.url, key: input.routingKey };
  return { url: input.url, key: input.type === "webhook" ? (input.secret ?? newWebhookSecret()) : "" };
}

/** A signing secret that Checksix made is returned here and never again. */
export function addDestination(store: Store, actor: Actor, input: NewDestination) {
  const { name, type } = input;
  const [id, secrets] = [newId("destination"), secretsOf(input)];
  const isHeartbeat = type === "heartbeat";
  const { tags, minSeverity } = isHeartbeat ? { tags: [], minSeverity: "info" } : input;
  return store.writer.write(async (tx) => {
    if (await tx.db.destination.findUnique({ where: { name } }))
      throw conflict("destination_exists", `There is already a destination ${JSON.stringify(name)}.`, "name");
    if ((await tx.db.destination.count()) >= MAX_DESTINATIONS)
      throw conflict("too_many_destinations", `There can be at most ${MAX_DESTINATIONS} destinations.`);
    tx.append({ kind: "destination.added", actor, facts: { id, type, tags, minSeverity } }, { content: { name } });
    const row = await tx.db.destination.create({
      data: {
        id,
        name,
        type,
        sealed: seal(store, id, secrets),
        host: new URL(secrets.url).host,
        tags: JSON.stringify(tags),
        minSeverity,
        ...(isHeartbeat && { beatEveryMs: input.everySeconds * SECOND_MS, nextBeatAt: tx.now }),
        createdAt: tx.now,
        createdBy: actor,
        failures: 0,
      },
    });
    return { ...shown(row), secret: type === "webhook" && !input.secret ? secrets.key : undefined };
  });
}
