import type { Destination } from "@/lib/base/db/types";
import { SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import type { DestinationType, Message } from "./answers";
import { unseal } from "./destination";
import { pagerDutyBody, slackBody, webhookBody } from "./message";
import { type Attempt, postJson } from "./post";
import { sendSignedWebhook } from "./signed-webhook";

const SHUTDOWN_WAIT_MS = 2 * SECOND_MS;

/** A request that is cut short has to be sent again, so one in flight gets a moment to finish. */
const shutdown: Service<AbortSignal> = {
  create({ stopping }) {
    const late = new AbortController();
    stopping.addEventListener("abort", () => setTimeout(() => late.abort(), SHUTDOWN_WAIT_MS).unref());
    return late.signal;
  },
};

const UNREADABLE: Attempt = {
  outcome: "refused",
  result: "Its stored secret cannot be read. Remove it and add it again",
};

/** One attempt, for a feed. */
export async function sendBytes(
  core: Core,
  feed: Destination,
  { type, bytes }: { type: string; bytes: Uint8Array<ArrayBuffer> },
) {
  const secrets = unseal(core, feed);
  if (!secrets) return UNREADABLE;
  const headers = { "content-type": type, ...secrets.headers };
  return postJson(secrets.url, bytes, { headers, signal: core.service(shutdown), readsAnswer: feed.format === "otlp" });
}

/** One attempt. With no message it is a heartbeat. */
export async function send(core: Core, destination: Destination, id: string, message?: Message): Promise<Attempt> {
  const secrets = unseal(core, destination);
  if (!secrets) return UNREADABLE;
  const [{ url, key, headers }, signal] = [secrets, core.service(shutdown)];
  const post = (body: object) => postJson(url, JSON.stringify(body), { headers, signal });
  const type = destination.type as Exclude<DestinationType, "feed">;
  if (!message || type === "heartbeat") return post({ type: "heartbeat", seq: core.writer.size });
  const link = core.url + message.path;
  switch (type) {
    case "slack":
      return post(slackBody(message, link));
    case "pagerduty":
      return post(pagerDutyBody(message, link, key));
    case "webhook":
      return sendSignedWebhook({ url, secret: key, id, headers, payload: webhookBody(message, link) }, signal);
  }
}
