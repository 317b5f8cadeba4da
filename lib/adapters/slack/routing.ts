// Which channel takes which review.
import type { Db, Review, SlackChannel } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { Roster } from "@/lib/features/fleet/agents/roster";

export const EVERY_CHECK = "*";

export const routingOf = ({ tags, flagChecks, ...rest }: SlackChannel) => ({
  ...rest,
  tags: fromStored<string[]>(tags),
  flagChecks: fromStored<string[]>(flagChecks),
});
export type Routing = ReturnType<typeof routingOf>;

export const listChannels = async (db: Db): Promise<Routing[]> =>
  (await db.slackChannel.findMany({ orderBy: { name: "asc" } })).map(routingOf);

export function takes(channel: Routing, roster: Roster, review: Pick<Review, "kind" | "agent" | "check">): boolean {
  const { tags, holds, flagChecks } = channel;
  if (tags.length > 0 && !roster.get(review.agent)?.tags.some((tag) => tags.includes(tag))) return false;
  return review.kind === "hold" ? holds : flagChecks.includes(EVERY_CHECK) || flagChecks.includes(review.check);
}
