// Socket Mode: every core calls out to Slack, so none needs a public address. Slack gives each request to one of them.
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { handleClick, handleCommand } from "./requests";
import { requireSlack } from "./settings";
import { clientOptions, failureOf, SLACK_TIMEOUT_MS } from "./web-api";

const RECONNECT_AFTER_FAILURE_MS = 5 * SECOND_MS;

interface Envelope {
  ack(): Promise<void>;
  body: unknown;
}

const connection: Service<{ isOpen: boolean; failure?: Error; retryAt: number }> = {
  create: () => ({ isOpen: false, retryAt: 0 }),
};

async function connect(core: Core, onClose: () => void): Promise<void> {
  const { SocketModeClient } = await import("@slack/socket-mode");
  const { logger, ...options } = await clientOptions(core);
  const appToken = requireSlack(core).CHECKSIX_SLACK_APP_TOKEN;
  // When the library's own reconnecting fails, it throws where nothing can catch it, which would end the core.
  const client = new SocketModeClient({ appToken, logger, clientOptions: options, autoReconnectEnabled: false });
  const serve = (handle: typeof handleClick) => (envelope: Envelope) => {
    // Slack waits 3 seconds for this. A halt goes ahead even if it cannot be sent.
    envelope.ack().catch(() => {});
    handle(core, envelope.body).catch((error) => core.log.warn({ err: error }, "A request from Slack cannot be read"));
  };
  client.on("slash_commands", serve(handleCommand)).on("interactive", serve(handleClick));
  const close = () => void client.disconnect();
  client.once("disconnected", () => core.stopping.removeEventListener("abort", close));
  client.once("connected", () => client.once("disconnected", onClose));
  core.stopping.addEventListener("abort", close);
  const silence = sleep(2 * SLACK_TIMEOUT_MS, undefined, { signal: core.stopping, ref: false });
  try {
    await Promise.race([client.start(), silence.then(() => Promise.reject(new Error("no greeting")))]);
  } catch (error) {
    close();
    throw new Error(`No connection to Slack: ${(await failureOf(error ?? "it closed")).error}`);
  }
}

/** Throws for as long as there is no connection. */
export async function stayConnected(core: Core): Promise<void> {
  const state = core.service(connection);
  if (state.isOpen) return;
  if (core.now() < state.retryAt) throw state.failure;
  state.isOpen = true;
  try {
    await connect(core, () => Object.assign(state, { isOpen: false }));
  } catch (failure) {
    Object.assign(state, { isOpen: false, failure, retryAt: core.now() + RECONNECT_AFTER_FAILURE_MS });
    if (!core.stopping.aborted) throw failure;
  }
}
