import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { SECOND_MS } from "@/lib/common/time";
import { type StreamReader, unreadableReply } from "@/lib/proxies/protocols/protocol";
import type { Upstream } from "@/lib/proxies/upstreams";
import { isObject } from "@/lib/rules/json";
import { chunksOf, type UpstreamReply, upstreamFault, withoutProviderKey } from "./call-upstream";

export const PING_MS = 10 * SECOND_MS;

/** Frames are written afresh, so that the client reads exactly what was judged. */
const frameOf = ({ event, id, data }: EventSourceMessage): string =>
  `${event ? `event: ${event}\n` : ""}${id ? `id: ${id}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;

export function parseUpstreamJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw unreadableReply("it is not JSON.");
  }
}

/** A failed response repeats what the model had written, and a client would take the calls in it for permitted. */
const withoutOutput = (error: unknown): string =>
  JSON.stringify(
    isObject(error) && isObject(error.response)
      ? { ...error, response: { ...error.response, output: [], output_text: undefined } }
      : error,
  );

export interface Relay {
  from: UpstreamReply;
  to: ServerResponse;
  upstream: Upstream;
  reader: StreamReader;
  holdText: boolean;
  signal: AbortSignal;
}

/**
 * Passes on what may go at once, and resolves with the rest of the stream. Once one frame is held, all that
 * follow are, so their order stands. If the upstream reports an error, that frame is all the rest.
 */
export async function relayStream({ from, to, upstream, reader, holdText, signal }: Relay) {
  const rest = { frames: "", failed: false };
  let [ready, complete] = ["", false];
  const parser = createParser({
    onEvent(event) {
      const data = withoutProviderKey(event.data, upstream);
      if (rest.failed || data === "") return;
      const value = data === "[DONE]" ? data : parseUpstreamJson(data);
      const kind = reader.take(value);
      const frame = frameOf({ ...event, data: kind === "error" ? withoutOutput(value) : data });
      complete ||= kind === "last";
      if (kind === "error") Object.assign(rest, { frames: frame, failed: true });
      else if (kind === "ping" || (kind === "text" && !holdText && rest.frames === "")) ready += frame;
      else if (kind !== "unasked") rest.frames += frame;
    },
  });
  for await (const chunk of chunksOf(from)) {
    signal.throwIfAborted();
    parser.feed(chunk);
    if (ready !== "" && !to.write(ready)) await once(to, "drain", { signal });
    ready = "";
    if (rest.failed) return rest;
  }
  parser.feed("\n\n");
  if (!complete && !rest.failed) throw upstreamFault("upstream_incomplete", "The upstream's stream ended early.");
  return rest;
}
