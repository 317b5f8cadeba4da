// It runs before and after every tool call, so it loads as little as it can. `fetch` alone would add a third.
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { HOOK_PATH, SHIM_DEADLINE_MS } from "./settings";

/** Resolves with the server's answer to a hook event. Anything else throws. */
export async function forwardHookEvent(serverUrl: string, key: string | undefined, payload: string): Promise<string> {
  if (!key) throw new Error("CHECKSIX_KEY is not set");
  const url = new URL(serverUrl.replace(/\/+$/, "") + HOOK_PATH);
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const headers = { authorization: `Bearer ${key.trim()}`, "content-type": "application/json" };
  const options = { method: "POST", headers, agent: false, signal: AbortSignal.timeout(SHIM_DEADLINE_MS) };
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on("error", reject).end(payload);
  });
  const answer = await text(reply);
  // Some other server's `{}` must not read as "no objection".
  if (reply.statusCode !== 200 || reply.headers["x-checksix-hook"] === undefined)
    throw new Error(`what answered with status ${reply.statusCode} is not Checksix`);
  return answer;
}
