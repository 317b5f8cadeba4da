// https://www.standardwebhooks.com
import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { z } from "zod";
import { SECOND_MS } from "@/lib/base/time";
import { type Attempt, postJson } from "./post";

const SECRET_BYTES = 32;
const GONE = 410;

export const newWebhookSecret = (): string => `whsec_${randomBytes(SECRET_BYTES).toString("base64")}`;

export const webhookSecretField = z
  .string()
  .regex(
    /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
    "must be whsec_ followed by 24 to 64 bytes in base64",
  );

interface SignedWebhook {
  url: string;
  secret: string;
  /** The same on every retry, so that the receiver can drop a repeat. It must hold no dot. */
  id: string;
  payload: object;
  headers?: Record<string, string>;
}

/** One attempt. It never throws: the caller decides whether to try again. */
export async function sendSignedWebhook(
  { url, secret, id, payload, headers: custom }: SignedWebhook,
  signal?: AbortSignal,
): Promise<Attempt> {
  const [body, at] = [JSON.stringify(payload), new Date()];
  const headers = {
    ...custom,
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(at.getTime() / SECOND_MS)),
    "webhook-signature": new Webhook(secret).sign(id, at, body),
  };
  const attempt = await postJson(url, body, { headers, signal });
  // A receiver that is being deployed may answer 404 for a while. Only 410 means never.
  const { status = 0 } = attempt;
  return status >= 400 && status !== GONE ? { ...attempt, outcome: "retry" } : attempt;
}
