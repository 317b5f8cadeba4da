import type { KnownBlock } from "@slack/web-api";
import type { Review, SlackMessage } from "@/lib/base/db/types";
import { writeJson } from "@/lib/base/json";
import type { Core } from "@/lib/features/core";
import { reviewNamed, reviewPath } from "@/lib/features/reviews/review";
import { hasContent, heldBytes } from "@/lib/features/reviews/store";
import { decodeStep } from "@/lib/features/runs/step-entry";
import { actorName } from "@/lib/ledger/leaf";
import { withIntegersRestored } from "@/lib/rules/large-integers";
import { isSurelyWhole, storedAs } from "@/lib/rules/run/stored-step";
import { codeBlock, type Drawing, linkBlock, MAX_BLOCK_LENGTH, messageOf, textBlock, visible } from "./blocks";
import { contentSeenIn, filterOf } from "./routing";

/** Few enough to read on a phone. */
const MAX_SHOWN_LINES = 50;
/** A step this large is too long whatever it holds, and is not read. */
const MAX_READ_BYTES = 64 * 1024;

const TOO_LONG = "It is too long to show whole here, so decide it in Checksix.";
const NOT_STORED = "Its content is not stored, so decide it in Checksix.";

function buttons(id: string): KnownBlock {
  const button = (action_id: string, text: string, style: "primary" | "danger") =>
    ({ type: "button", action_id, style, value: id, text: { type: "plain_text", text } }) as const;
  return { type: "actions", elements: [button("approve", "Approve", "primary"), button("reject", "Reject", "danger")] };
}

/** From the ledger, which has it masked as the policy says. Nobody approves blind, so buttons come only with all of it. */
async function stepBlocks(core: Core, channel: string, hold: Review): Promise<KnownBlock[]> {
  const { db } = core;
  if ((await heldBytes(db, [hold])) > MAX_READ_BYTES) return [textBlock([TOO_LONG])];
  const row = await db.entry.findUniqueOrThrow({ where: { seq: hold.seq } });
  const { content } = decodeStep({ ...row, content: row.content && (await contentSeenIn(core, channel, row.content)) });
  if (!content || storedAs(content.step) === "none") return [textBlock([NOT_STORED])];
  const { tool, storedAs: _mode, ...fields } = withIntegersRestored(content).step;
  const lines = writeJson({ tool, ...fields }, 2)
    .split("\n")
    .map(visible);
  const text = lines.join("\n");
  if (lines.length > MAX_SHOWN_LINES || text.length > MAX_BLOCK_LENGTH) return [textBlock([TOO_LONG])];
  const masks = isSurelyWhole(content.step) ? [] : [textBlock(["Asterisks may mask values, which Checksix can show."])];
  return [codeBlock(text), ...masks, buttons(hold.id)];
}

export async function drawHold(core: Core, { subject: id, channel }: SlackMessage): Promise<Drawing> {
  const { db, url } = core;
  const hold = await reviewNamed(db, id);
  const { agent, run, tool, check, code, state, closedBy } = hold;
  const [what, link] = [tool ?? "a step", linkBlock(url + reviewPath(id))];
  if (state === "open" && !(await hasContent(db, hold.seq)))
    return { ...messageOf(`Erased: ${what} for ${agent}`, link), isFinal: true, isMoot: true };
  if (state === "open" && !(await filterOf(core, channel))(hold))
    return { ...messageOf(`No longer for this channel: ${what} for ${agent}`, link), isFinal: true, isMoot: true };
  if (state === "open") {
    const cause = textBlock([`Held by ${code ? `${check} (${code})` : check}, in the run ${run}.`]);
    const message = messageOf(
      `${agent} is waiting for approval of ${what}`,
      cause,
      ...(await stepBlocks(core, channel, hold)),
      link,
    );
    return { ...message, isFinal: false };
  }
  // The step leaves Slack with the buttons, since no later erasure could reach it there.
  const outcome =
    state === "expired"
      ? "Expired"
      : `${state === "approved" ? "Approved" : "Rejected"} by ${actorName(closedBy ?? "")}`;
  return { ...messageOf(`${outcome}: ${what} for ${agent}`, link), isFinal: true, isMoot: true };
}
