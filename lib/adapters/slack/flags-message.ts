import type { SlackMessage } from "@/lib/base/db/types";
import { MINUTE_MS } from "@/lib/base/time";
import { plural } from "@/lib/base/words";
import type { Core } from "@/lib/features/core";
import { type Drawing, linkBlock, messageOf, textBlock } from "./blocks";
import { filterOf } from "./routing";

/** A channel gets one message about flags in this time, which counts those that follow. */
export const FLAGS_WINDOW_MS = 15 * MINUTE_MS;
const MAX_LINES = 10;

/** It counts rows of the queue, so repeats of a flag are one. It quotes nothing. */
export async function drawFlags(core: Core, { channel, subject, at }: SlackMessage): Promise<Drawing> {
  const [now, endsAt] = [core.now(), at + FLAGS_WINDOW_MS];
  const isTaken = await filterOf(core, channel);
  const all = await core.db.review.groupBy({
    by: ["agent", "check"],
    where: { state: "open", seq: { gte: Number(subject) }, at: { lt: endsAt }, kind: "flag", mutedUntil: { lte: now } },
    _count: true,
    orderBy: [{ agent: "asc" }, { check: "asc" }],
  });
  const groups = all.filter((group) => isTaken({ ...group, kind: "flag" })).sort((a, b) => b._count - a._count);
  const total = groups.reduce((sum, { _count }) => sum + _count, 0);
  const [link, isFinal] = [linkBlock(`${core.url}/reviews?kind=flag`), now >= endsAt];
  if (total === 0) return { ...messageOf("No new flags wait for review", link), isFinal, isMoot: true };
  const lines = groups.slice(0, MAX_LINES).map(({ agent, check, _count }) => `${agent}: ${_count} by ${check}`);
  if (groups.length > MAX_LINES) lines.push(`and ${groups.length - MAX_LINES} more`);
  return { ...messageOf(`${plural(total, "new flag")} to review`, textBlock(lines), link), isFinal };
}
