// Keeps Slack's messages in line with the store: each is drawn afresh, and sent if it differs from what Slack shows.
// So it does not matter who decided a hold or where, or which core sent the message before.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Prisma, SlackMessage } from "@/lib/base/db/types";
import { groupBy } from "@/lib/base/lists";
import { DAY_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import type { Drawing } from "./blocks";
import { drawFlags } from "./flags-message";
import { drawHalt } from "./halt-message";
import { drawHold } from "./hold-message";
import { dueMessages } from "./store";
import { type Failure, SLACK_TIMEOUT_MS, sendMessage } from "./web-api";

/** Slack takes about one message a second in a channel. */
const CHANNEL_GAP_MS = SECOND_MS;
const RETRY_AFTER_MS = 5 * SECOND_MS;
const GIVE_UP_AFTER_MS = DAY_MS;
/** After this long, the core that took a message is presumed dead and another may send it. */
const CLAIM_MS = 3 * SLACK_TIMEOUT_MS;
const MAX_TRACKED = 1000;

const CHANNEL_CLOSED = ["channel_not_found", "not_in_channel", "is_archived", "restricted_action"];
const MESSAGE_GONE = ["message_not_found", "cant_update_message", "edit_window_closed"];

/** By the id of a channel or a message: when this core may next send to the one, or draw the other. */
const quietUntil: Service<LRUCache<string, number>> = { create: () => new LRUCache({ max: MAX_TRACKED }) };

function kindOf({ kind }: SlackMessage) {
  if (kind === "flags") return { draw: drawFlags, redrawMs: MINUTE_MS };
  return kind === "halt" ? { draw: drawHalt, redrawMs: 2 * SECOND_MS } : { draw: drawHold, redrawMs: 0 };
}

/** Null ends the message's row. */
type Change = Prisma.SlackMessageUpdateManyMutationInput | null;

/** Only if no other core has come between, and says whether that is so. */
async function change({ writer }: Core, { id, dueAt }: SlackMessage, data: Change): Promise<boolean> {
  const where = { id, dueAt };
  const { count } = await writer.write(({ db }) =>
    data ? db.slackMessage.updateMany({ where, data }) : db.slackMessage.deleteMany({ where }),
  );
  return count > 0;
}

function afterFailure(row: SlackMessage, { isFinal }: Drawing, { error }: Failure, now: number): Change {
  if (row.fallback && !row.ts && CHANNEL_CLOSED.includes(error))
    return { channel: row.fallback, fallback: null, dueAt: now };
  if (MESSAGE_GONE.includes(error) || (isFinal && now - row.at > GIVE_UP_AFTER_MS)) return null;
  return { dueAt: now + RETRY_AFTER_MS };
}

async function noteResult(core: Core, channel: string, lastError: string | null): Promise<void> {
  const where = { id: channel };
  const known = await core.db.slackChannel.findUnique({ where });
  if (!known || known.lastError === lastError) return;
  await core.writer.write(({ db }) => db.slackChannel.updateMany({ where, data: { lastError } }));
  core.touches += 1;
}

async function bringUpToDate(core: Core, row: SlackMessage): Promise<void> {
  const [{ draw, redrawMs }, quiet] = [kindOf(row), core.service(quietUntil)];
  const drawing = await draw(core, row);
  const digest = hash("sha256", JSON.stringify(drawing.blocks));
  const isShown = digest === row.digest;
  if ((drawing.isMoot && !row.ts) || (drawing.isFinal && isShown)) return void (await change(core, row, null));
  if (isShown) return void quiet.set(row.id, core.now() + redrawMs);
  const taken = { ...row, dueAt: core.now() + CLAIM_MS };
  if (!(await change(core, row, { dueAt: taken.dueAt }))) return;
  const sent = await sendMessage(core, row, drawing);
  const now = core.now();
  if ("error" in sent) {
    core.log.warn({ channel: row.channel, kind: row.kind, error: sent.error }, "Slack did not take a message");
    quiet.set(row.channel, now + (sent.retryAfterMs ?? RETRY_AFTER_MS));
    await change(core, taken, afterFailure(row, drawing, sent, now));
    if (!sent.retryAfterMs && !MESSAGE_GONE.includes(sent.error)) await noteResult(core, row.channel, sent.error);
    return;
  }
  quiet.set(row.channel, now + CHANNEL_GAP_MS);
  await change(core, taken, drawing.isFinal ? null : { ...sent, digest, dueAt: now + redrawMs });
  await noteResult(core, row.channel, null);
}

export async function sendMessages(core: Core): Promise<void> {
  const isQuiet = (id: string) => core.now() < (core.service(quietUntil).get(id) ?? 0);
  const byChannel = groupBy(await dueMessages(core.db, core.now()), ({ channel }) => channel);
  const results = await Promise.allSettled(
    [...byChannel].map(async ([channel, rows]) => {
      for (const row of rows)
        if (!isQuiet(channel) && !isQuiet(row.id) && !core.stopping.aborted) await bringUpToDate(core, row);
    }),
  );
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
