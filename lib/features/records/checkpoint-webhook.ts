// Sends checkpoints off the host. Only a copy kept elsewhere can show that the whole history was rewritten.

import { z } from "zod";
import { readSetting, writeSetting } from "@/lib/base/db/settings";
import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { messageOf, Problem } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import { outboundUrlField } from "@/lib/features/alerts/post";
import { newWebhookSecret, sendSignedWebhook } from "@/lib/features/alerts/signed-webhook";
import type { Core } from "@/lib/features/core";
import type { SealedValues } from "@/lib/ledger/keyring";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { signHead } from "./sign-head";

const SETTING = "checkpoint-webhook";
const RESEND_AFTER_MS = MINUTE_MS;
const MAX_EVERY_MINUTES = 24 * 60;

export const checkpointWebhookSchema = z.strictObject({
  url: outboundUrlField,
  everyMinutes: z.int().min(1).max(MAX_EVERY_MINUTES).default(10),
});

interface Webhook {
  /** The address and the signing secret. */
  sealed: string;
  host: string;
  everyMinutes: number;
  dueAt: number;
  delivered?: { size: number; at: number };
  /** Why the latest attempt failed. */
  failure?: string;
}

async function readWebhook(db: Db): Promise<Webhook | undefined> {
  const stored = await readSetting(db, SETTING);
  return stored === undefined ? undefined : fromStored(stored);
}

export const sealedCheckpointWebhook: SealedValues = async function* (db) {
  const webhook = await readWebhook(db);
  if (!webhook) return;
  const save = (sealed: string) => writeSetting(db, SETTING, JSON.stringify({ ...webhook, sealed }));
  yield { credential: "the checkpoint webhook", purpose: SETTING, place: SETTING, sealed: webhook.sealed, save };
};

export async function describeCheckpointWebhook(db: Db) {
  const webhook = await readWebhook(db);
  if (!webhook) return null;
  const { sealed, ...shown } = webhook;
  return shown;
}

export async function setCheckpointWebhook(
  store: Store,
  actor: Actor,
  { url, everyMinutes }: z.infer<typeof checkpointWebhookSchema>,
) {
  const [secret, { host }] = [newWebhookSecret(), new URL(url)];
  await store.writer.write(async (tx) => {
    const sealed = store.seal(SETTING, SETTING, JSON.stringify({ url, secret }));
    const webhook: Webhook = { sealed, host, everyMinutes, dueAt: 0 };
    await writeSetting(tx.db, SETTING, JSON.stringify(webhook));
    tx.append({ kind: "checkpoint_webhook.set", actor, facts: { everyMinutes } });
  });
  return { secret };
}

export function removeCheckpointWebhook(store: Store, actor: Actor): Promise<void> {
  return store.writer.write(async (tx) => {
    await writeSetting(tx.db, SETTING, undefined);
    tx.append({ kind: "checkpoint_webhook.removed", actor });
  });
}

/** Changes the stored webhook only if it is still the one that was seen, so that one core of many sends. */
function replace(store: Store, seen: Webhook, next: Webhook): Promise<boolean> {
  return store.writer.write(async ({ db }) => {
    const current = await readWebhook(db);
    if (current?.sealed !== seen.sealed || current.dueAt !== seen.dueAt) return false;
    await writeSetting(db, SETTING, JSON.stringify(next));
    return true;
  });
}

export async function sendDueCheckpoint(core: Core): Promise<void> {
  const [webhook, now] = [await readWebhook(core.db), core.now()];
  if (!webhook) return;
  const everyMs = webhook.everyMinutes * MINUTE_MS;
  // A time further off than the interval means that the clock was set back.
  const due = (webhook.dueAt <= now || webhook.dueAt > now + everyMs) && webhook.delivered?.size !== core.writer.size;
  const claimed = { ...webhook, dueAt: now + RESEND_AFTER_MS };
  if (!due || !(await replace(core, webhook, claimed))) {
    if (webhook.failure) throw new Problem(502, "checkpoint_not_delivered", webhook.failure);
    return;
  }
  const outcome = await deliver(core, webhook).then(
    (size) => ({ failure: undefined, delivered: { size, at: now }, dueAt: now + everyMs }),
    (error) => ({ failure: messageOf(error) }),
  );
  await replace(core, claimed, { ...claimed, ...outcome });
}

/** Returns the size of the ledger that the checkpoint was of. */
async function deliver(core: Core, { sealed }: Webhook): Promise<number> {
  const target = core.unseal(SETTING, SETTING, sealed);
  if (target === undefined) throw new Error("Its address cannot be decrypted. Set it again.");
  const data = await signHead(core.db, core.settings);
  const payload = { type: "ledger.checkpoint", timestamp: new Date(core.now()).toISOString(), data };
  const id = `checkpoint_${Buffer.from(data.root, "base64").toString("hex", 0, 12)}`;
  const { outcome, result } = await sendSignedWebhook(
    { ...fromStored<{ url: string; secret: string }>(target), id, payload },
    core.stopping,
  );
  if (outcome !== "delivered") throw new Error(result);
  return data.size;
}
