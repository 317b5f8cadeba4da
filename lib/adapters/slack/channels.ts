import { z } from "zod";
import { conflict, invalid, notFound, Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { namesField, plainNameField, tagsField } from "@/lib/rules/fields";
import { CHECKS } from "@/lib/rules/judging/registry";
import { unknownCheck } from "@/lib/rules/judging/validate-policy";
import { linkBlock, messageOf } from "./blocks";
import { queueWaitingHolds, stopQueueingIfUnused } from "./queue-messages";
import { EVERY_CHECK, routingOf } from "./routing";
import { requireSlack } from "./settings";
import { sendMessage } from "./web-api";

const MAX_CHANNELS = 100;

export const channelSchema = z.strictObject({
  channel: plainNameField.describe("Its name, such as #approvals, or its id."),
  tags: tagsField.default([]).describe("Only agents that have one of these. An empty list is every agent."),
  holds: z.boolean().default(true),
  flagChecks: namesField.default([]).describe("The checks whose flags it takes, or `*` for all."),
});

/** Adds a channel, or changes what it takes. A first message proves that the app can post there. */
export async function setChannel(core: Core, actor: Actor, given: z.infer<typeof channelSchema>) {
  const { channel, tags, holds, flagChecks } = given;
  requireSlack(core);
  const unknown = flagChecks.find((check) => check !== EVERY_CHECK && !CHECKS.some(({ name }) => name === check));
  if (unknown !== undefined) throw invalid("flagChecks", unknownCheck(unknown));
  if (!holds && flagChecks.length === 0) throw invalid("", "The channel would get neither holds nor flags.");
  const what = [holds && "holds", flagChecks.length > 0 && "flags"].filter(Boolean).join(" and ");
  const whose = tags.length > 0 ? `agents tagged ${tags.join(" or ")}` : "every agent";
  const greeting = messageOf(
    `${actorName(actor)} is sending the ${what} of ${whose} here`,
    linkBlock(`${core.url}/reviews`),
  );
  const sent = await sendMessage(core, { channel }, greeting);
  if ("error" in sent) {
    const message = `Slack did not take a message for ${channel} (${sent.error}). A private channel must invite the app first.`;
    throw new Problem(502, "slack_refused", message, { layer: "provider", path: "channel" });
  }
  const id = sent.channel;
  return core.writer.write(async (tx) => {
    if ((await tx.db.slackChannel.count({ where: { id: { not: id } } })) >= MAX_CHANNELS)
      throw conflict("too_many_channels", `There can be at most ${MAX_CHANNELS} channels.`);
    const update = { tags: JSON.stringify(tags), holds, flagChecks: JSON.stringify(flagChecks), lastError: null };
    const row = await tx.db.slackChannel.upsert({ where: { id }, create: { id, name: channel, ...update }, update });
    await queueWaitingHolds(tx, routingOf(row));
    tx.append({ kind: "slack.channel_set", actor, facts: { id, tags, holds, flagChecks } });
    return routingOf(row);
  });
}

/** Holds that were posted still lose their buttons when they close. */
export function removeChannel(store: Store, actor: Actor, id: string) {
  return store.writer.write(async (tx) => {
    const { count } = await tx.db.slackChannel.deleteMany({ where: { id } });
    if (count === 0) throw notFound("channel", id);
    await tx.db.slackMessage.deleteMany({ where: { channel: id, kind: "flags" } });
    await stopQueueingIfUnused(tx);
    const { seq } = tx.append({ kind: "slack.channel_removed", actor, facts: { id } });
    return { id, seq };
  });
}
