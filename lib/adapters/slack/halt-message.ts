import type { SlackMessage } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { plural } from "@/lib/base/words";
import type { Core } from "@/lib/features/core";
import { receiptPath } from "@/lib/features/kill-switch/halts/alerts";
import { progressOf } from "@/lib/features/kill-switch/halts/receipt";
import { describeScope, extentOf } from "@/lib/features/kill-switch/halts/scope";
import { describeProgress, STATE_WORDS } from "@/lib/features/kill-switch/halts/words";
import { actorName } from "@/lib/ledger/leaf";
import { type Drawing, linkBlock, messageOf, textBlock } from "./blocks";

/** It can stand in any channel, so it counts instances and names none. */
export async function drawHalt({ db, url }: Core, { subject: id }: SlackMessage): Promise<Drawing> {
  const halt = await db.halt.findUniqueOrThrow({ where: { id } });
  const { scope, releasedAgents } = extentOf(halt);
  const [happened, link] = [
    `${actorName(halt.actor)} halted ${describeScope(scope)}`,
    linkBlock(url + receiptPath(id)),
  ];
  const reason = textBlock([halt.reason]);
  if (halt.releasedAt !== null) {
    const headline = `Released by ${actorName(halt.releasedBy ?? "")}: ${happened}`;
    return { ...messageOf(headline, reason, link), isFinal: true };
  }
  const { confirmed, stragglers } = await progressOf(db, halt);
  const lines = [`${describeProgress(confirmed, stragglers.length)}.`];
  for (const [state, { length }] of groupBy(stragglers, (straggler) => straggler.state))
    lines.push(`${length} ${state}: ${STATE_WORDS[state]}`);
  if (releasedAgents.length > 0) lines.push(`Resumed early: ${plural(releasedAgents.length, "agent")}.`);
  return { ...messageOf(happened, reason, textBlock(lines), link), isFinal: false };
}
