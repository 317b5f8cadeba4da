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

/** One attempt. With no message it is a heartbeat. */
export async function send(core: Core, destination: Destination, id: string, message?: Message): Promise<Attempt> {
  const secrets = unseal(core, destination);
  if (!secrets) return { outcome: "refused", result: "Its stored secret cannot be read. Remove it and add it again" };
  const [{ url, key }, signal] = [secrets, core.service(shutdown)];
  const post = (body: object) => postJson(url, JSON.stringify(body), { signal });
  const type = destination.type as DestinationType;
  if (!message || type === "heartbeat") return post({ type: "heartbeat", seq: core.writer.size });
  const link = core.url + message.path;
  switch (type) {
    case "slack":
      return post(slackBody(message, link));
    case "pagerduty":
      return post(pagerDutyBody(message, link, key));
    case "webhook":
      return sendSignedWebhook({ url, secret: key, id, payload: webhookBody(message, link) }, signal);
  }
}
