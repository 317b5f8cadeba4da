import { z } from "zod";
import type { Review, ReviewMute } from "@/lib/base/db/types";
import { newId } from "@/lib/base/ids";
import { invalid, notFound } from "@/lib/base/problem";
import { DAY_MS, toIso } from "@/lib/base/time";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { anyOf } from "@/lib/ledger/kinds";
import type { Actor } from "@/lib/ledger/leaf";
import type { View } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField, noteField } from "@/lib/rules/fields";
import { CHECKS } from "@/lib/rules/judging/registry";
import { unknownCheck } from "@/lib/rules/judging/validate-policy";

const MAX_MUTE_MS = 90 * DAY_MS;
const MAX_MUTES = 200;

export const muteSchema = z.strictObject({
  check: nameField,
  agent: nameField.optional(),
  code: nameField.optional(),
  until: z.iso.datetime({ offset: true }),
  note: noteField.optional(),
});
type NewMute = z.infer<typeof muteSchema>;

export const mutesView: View<ReviewMute[]> = {
  changedBy: anyOf("review.muted", "review.unmuted"),
  load: (db) => db.reviewMute.findMany(),
};

export const mutesInForce = async ({ writer, now }: Store) =>
  (await writer.view(mutesView))
    .filter(({ until }) => until > now())
    .map((mute) => ({ ...mute, until: toIso(mute.until) }));

/** 0 if no mute matches. */
export function mutedUntil(mutes: ReviewMute[], { check, agent, code }: Pick<Review, "check" | "agent" | "code">) {
  const matches = (mute: ReviewMute) =>
    mute.check === check && (mute.agent ?? agent) === agent && (mute.code ?? code) === code;
  return Math.max(0, ...mutes.filter(matches).map(({ until }) => until));
}

/** A mute never hides a hold, or what a person flagged. */
const openFlagsOf = ({ check, agent, code }: ReviewMute) => ({
  kind: "flag",
  state: "open",
  flaggedBy: null,
  check,
  agent: agent ?? undefined,
  code: code ?? undefined,
});

async function apply(tx: Tx, mute: ReviewMute): Promise<number> {
  const where = { ...openFlagsOf(mute), mutedUntil: { lt: mute.until } };
  return (await tx.db.review.updateMany({ where, data: { mutedUntil: mute.until } })).count;
}

/** Muted flags are still recorded and counted. They return to the queue when the mute ends. */
export function muteFlags(store: Store, actor: Actor, { check, agent, code, note, ...given }: NewMute) {
  return store.writer.write(async (tx) => {
    if (!CHECKS.some(({ name }) => name === check)) throw invalid("check", unknownCheck(check));
    if (agent !== undefined) agentNamed(await tx.view(rosterView), agent);
    const until = Date.parse(given.until);
    if (until <= tx.now) throw invalid("until", "must be in the future");
    if (until > tx.now + MAX_MUTE_MS) throw invalid("until", `must be within ${MAX_MUTE_MS / DAY_MS} days`);
    await tx.db.reviewMute.deleteMany({ where: { until: { lte: tx.now } } });
    if ((await tx.db.reviewMute.count()) >= MAX_MUTES)
      throw invalid("", `At most ${MAX_MUTES} mutes can be in force. End one first.`);
    const id = newId("mute");
    tx.append({ kind: "review.muted", actor, agent, facts: { id, check, code, until } }, { content: { note } });
    const mute = await tx.db.reviewMute.create({ data: { id, check, agent, code, until, actor } });
    return { id, muted: await apply(tx, mute) };
  });
}

export function endMute(store: Store, actor: Actor, id: string) {
  return store.writer.write(async (tx) => {
    const mute = await tx.db.reviewMute.findUnique({ where: { id } });
    if (!mute) throw notFound("mute", id);
    tx.append({ kind: "review.unmuted", actor, agent: mute.agent ?? undefined, facts: { id, check: mute.check } });
    await tx.db.reviewMute.delete({ where: { id } });
    await tx.db.review.updateMany({ where: openFlagsOf(mute), data: { mutedUntil: 0 } });
    for (const other of await tx.db.reviewMute.findMany({ where: { check: mute.check } })) await apply(tx, other);
    return { id };
  });
}
