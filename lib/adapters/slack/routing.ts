// Which channel takes which review.

import type { Db, Review, SlackChannel } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { type Roster, rosterView } from "@/lib/features/fleet/agents/roster";
import { masksFor } from "@/lib/features/fleet/teams/masks";
import { sightOver } from "@/lib/features/fleet/teams/sight";
import type { Store } from "@/lib/ledger/store";

export const EVERY_CHECK = "*";

export const routingOf = ({ tags, flagChecks, ...rest }: SlackChannel) => ({
  ...rest,
  tags: fromStored<string[]>(tags),
  flagChecks: fromStored<string[]>(flagChecks),
});
export type Routing = ReturnType<typeof routingOf>;

export const listChannels = async (db: Db): Promise<Routing[]> =>
  (await db.slackChannel.findMany({ orderBy: { name: "asc" } })).map(routingOf);

type Routed = Pick<Review, "kind" | "agent" | "check">;

export function takes(channel: Routing, roster: Roster, review: Routed): boolean {
  const { tags, holds, flagChecks } = channel;
  if (tags.length > 0 && !roster.get(review.agent)?.tags.some((tag) => tags.includes(tag))) return false;
  return review.kind === "hold" ? holds : flagChecks.includes(EVERY_CHECK) || flagChecks.includes(review.check);
}

/** Asked again as a message is drawn, since the channel or an agent's tags may have changed while it waited. */
export async function filterOf({ db, writer }: Store, id: string): Promise<(review: Routed) => boolean> {
  const [row, roster] = [await db.slackChannel.findUnique({ where: { id } }), await writer.view(rosterView)];
  const channel = row && routingOf(row);
  return (review) => channel !== null && takes(channel, roster, review);
}

/** A channel with tags is a team's, and is shown a step as that team is: without the names of other teams' agents. */
export async function contentSeenIn({ db, writer }: Store, id: string, content: string): Promise<string> {
  const { tags } = routingOf(await db.slackChannel.findUniqueOrThrow({ where: { id } }));
  if (tags.length === 0) return content;
  const roster = await writer.view(rosterView);
  return masksFor(sightOver(roster.values(), { tags, readsContent: true })).content(content);
}
