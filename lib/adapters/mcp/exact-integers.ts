// The MCP SDK reads and writes with `JSON.parse` and `JSON.stringify`, which round an integer beyond ±2^53. So within the
// proxy such an integer travels as a marked string: it is marked as it comes in, and unmarked as it goes out.
import { createParser } from "eventsource-parser";
import { type Json, markedJson, readJson, unmarkedJson } from "@/lib/base/json";

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** Text that is not JSON stays as it is, for the SDK to refuse. */
export function marked(text: string): string {
  try {
    return markedJson(readJson(text));
  } catch (error) {
    if (error instanceof SyntaxError) return text;
    throw error;
  }
}

/** Part of a message, as the other side will read it. This is what checks must see. */
export const exact = (value: unknown): Json => readJson(unmarkedJson(JSON.stringify(value)));

type Change = (json: string) => string;

function changedEvents(text: ReadableStream<string>, change: Change): ReadableStream<string> {
  let output: TransformStreamDefaultController<string>;
  const field = (name: string, value: string | undefined) =>
    value === undefined ? "" : `${name}: ${value.replaceAll("\n", `\n${name}: `)}\n`;
  const parser = createParser({
    maxBufferSize: MAX_MESSAGE_BYTES,
    onEvent: ({ id, event, data }) =>
      output.enqueue(`${field("id", id)}${field("event", event)}${field("data", change(data))}\n`),
    onRetry: (delayMs) => output.enqueue(`retry: ${delayMs}\n`),
    // It keeps a quiet stream open.
    onComment: () => output.enqueue(":\n\n"),
    onError: (error) => error.type === "max-buffer-size-exceeded" && output.error(error),
  });
  return text.pipeThrough(
    new TransformStream({
      start(controller) {
        output = controller;
      },
      transform: (piece) => parser.feed(piece),
    }),
  );
}

function changedWhole(text: ReadableStream<string>, change: Change): ReadableStream<string> {
  let whole = "";
  return text.pipeThrough(
    new TransformStream({
      transform(piece) {
        whole += piece;
        if (whole.length > MAX_MESSAGE_BYTES) throw new Error(`A message is over ${MAX_MESSAGE_BYTES} bytes.`);
      },
      flush: (output) => output.enqueue(change(whole)),
    }),
  );
}

/** The body of a Streamable HTTP answer, with each of its messages changed. */
export function changedBody({ body, headers }: Response, change: Change): ReadableStream<Uint8Array> | null {
  if (!body) return null;
  const changed = /^text\/event-stream/i.test(headers.get("content-type") ?? "") ? changedEvents : changedWhole;
  return changed(body.pipeThrough(new TextDecoderStream()), change).pipeThrough(new TextEncoderStream());
}

/** For the SDK's client of a Streamable HTTP server. */
export async function exactFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const body = typeof init.body === "string" ? unmarkedJson(init.body) : init.body;
  const response = await fetch(url, { ...init, body });
  return response.ok ? new Response(changedBody(response, marked), response) : response;
}
