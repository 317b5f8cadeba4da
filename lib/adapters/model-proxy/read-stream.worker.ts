// Reads a stream from its beginning, for one that is too much for the main thread.
import { slicesOf } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import type { Answer } from "./read-reply";
import { type Progress, type StreamOptions, StreamReading } from "./stream-reading";

interface StreamSoFar extends StreamOptions {
  body: Uint8Array;
  sentFrames: number;
  wasCut: boolean;
}

/** Of a stream that is taken as cut, the answer's body is what may go at once. */
export default defineTask("read-stream", ({ body, sentFrames, wasCut, ...options }: StreamSoFar): Answer & Progress => {
  const reading = new StreamReading(options, sentFrames);
  for (const slice of slicesOf(body)) reading.feed(slice);
  return { ...reading.end({ wasCut }), ...reading.progress };
});
