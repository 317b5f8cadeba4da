import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isObject, type Json, writeJson } from "@/lib/base/json";
import { SECOND_MS } from "@/lib/base/time";
import type { Upstream } from "@/lib/features/fleet/upstreams/upstreams";
import type { Frame } from "@/lib/formats/providers/frame";
import { type StreamReader, unreadableReply, Withheld } from "@/lib/formats/providers/protocol";
import { errorIn, soundJson, upstreamError } from "@/lib/formats/providers/reply";
import { chunksOf, type UpstreamReply } from "./call-upstream";
import { maskedAnswer, SplitKeyMask, withoutProviderKey } from "./provider-key";

export const PING_MS = 10 * SECOND_MS;
const DONE = "[DONE]";

/** Frames are written afresh, so that the client reads exactly what was judged. */
const textOf = ({ event, id }: Partial<Frame>, data: string): string =>
  `${event ? `event: ${event}\n` : ""}${id ? `id: ${id}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;

export function parseUpstreamJson(text: string): Json {
  let value: Json | undefined;
  try {
    value = soundJson(text);
  } catch (error) {
    if (error instanceof Withheld) error.reply = { text: "", calls: [], writtenChars: text.length };
    throw error;
  }
  if (value === undefined) throw unreadableReply("it is not JSON.");
  return value;
}

/** An error may come with what the model had written, and a client would take the calls in it for permitted. */
function causeOnly({ event, data }: Frame): string {
  const { type, error, code, message, param, request_id, sequence_number, response } = data;
  const cause = { error, code, message: isObject(message) ? undefined : message, param, request_id, sequence_number };
  if (type === "response.failed" && isObject(response)) {
    const emptied = { ...response, output: [], output_text: undefined };
    return textOf({ event: event && type }, writeJson({ type, response: emptied, ...cause }));
  }
  return textOf({ event: event && "error" }, writeJson({ type: type && "error", ...cause }));
}

export interface Relay {
  from: UpstreamReply;
  to: ServerResponse;
  upstream: Upstream;
  reader: StreamReader;
  holdText: boolean;
  signal: AbortSignal;
}

/** The frames of one stream, between the upstream and the client. Once one waits, all that follow do. */
class Frames {
  readonly mask: SplitKeyMask;
  readonly #waiting: { frame: Frame; given: string; isFree: boolean }[] = [];
  #pings = "";
  done = false;
  /** The frame in which the upstream reported an error. */
  failure: string | undefined;

  constructor(private readonly relay: Relay) {
    this.mask = new SplitKeyMask(relay.upstream);
  }

  add({ event, id, data: written }: EventSourceMessage): void {
    const { upstream, reader, holdText } = this.relay;
    if (this.done || this.failure || written === "") return;
    this.done = written.trim() === DONE;
    if (this.done) return;
    const given = maskedAnswer(written, upstream);
    const data = soundJson(given);
    if (!isObject(data))
      throw event === "error" ? upstreamError(given) : unreadableReply("an event is no JSON object.");
    const named = (name?: string) => name && withoutProviderKey(name, upstream);
    const frame: Frame = { event: named(event), id: named(id), data, pieces: [] };
    const kind = reader.take(frame);
    this.mask.take(frame);
    if (kind === "error") this.failure = causeOnly(frame);
    else if (kind === "ping")
      this.#pings += textOf(
        { event: frame.event },
        writeJson({ type: data.type, sequence_number: data.sequence_number }),
      );
    else if (kind !== "dropped") this.#waiting.push({ frame, given, isFree: kind === "text" && !holdText });
  }

  /** Takes out what may go at once. */
  ready(): string {
    const stop = this.#waiting.findIndex(({ frame, isFree }) => !isFree || this.mask.holds(frame));
    const text = this.#take(stop < 0 ? this.#waiting.length : stop) + this.#pings;
    this.#pings = "";
    return text;
  }

  rest(): string {
    return this.ready() + this.#take(this.#waiting.length) + (this.done ? textOf({}, DONE) : "");
  }

  #take(count: number): string {
    return this.#waiting
      .splice(0, count)
      .map(({ frame, given }) => (frame.dropped ? "" : textOf(frame, frame.edited ? writeJson(frame.data) : given)))
      .join("");
  }
}

/**
 * Passes on what may go at once, and resolves with the rest of the stream. If the upstream reports an error, that
 * frame is all the rest.
 */
export async function relayStream(relay: Relay): Promise<{ frames: string; failed: boolean }> {
  const { from, to, upstream, reader, signal } = relay;
  const frames = new Frames(relay);
  /** All that came, for as long as it holds no event. Some servers send a plain error under the type of a stream. */
  let plain: string | undefined = "";
  const onEvent = (event: EventSourceMessage) => {
    plain = undefined;
    frames.add(event);
  };
  const parser = createParser({ onEvent });
  try {
    for await (const chunk of chunksOf(from)) {
      signal.throwIfAborted();
      if (plain !== undefined) plain += chunk;
      parser.feed(chunk);
      const ready = frames.ready();
      if (ready !== "" && !to.write(ready)) await once(to, "drain", { signal });
      if (frames.failure) break;
    }
    parser.feed("\n\n");
    const error = plain && errorIn(soundJson(maskedAnswer(plain, upstream)));
    if (error) throw upstreamError(error);
    if (!frames.failure) {
      reader.finish(frames.done);
      return { frames: frames.rest(), failed: false };
    }
  } catch (error) {
    frames.mask.cut();
    throw error;
  }
  frames.mask.cut();
  return { frames: frames.failure, failed: true };
}
