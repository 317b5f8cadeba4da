// Reads a stream from its beginning, for one that is too much for the main thread.
import { slicesOf } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import type { Answer } from "./read-reply";
import { type Progress, type StreamOptions, StreamReading } from "./stream-reading";

const SLICE_BYTES = 64 * 1024;

interface StreamSoFar extends StreamOptions {
  body: Uint8Array;
  sentFrames: number;
  wasCut: boolean;
}

/** Of a stream that is taken as cut, the answer's body is what may go at once. */
export default defineTask("read-stream", ({ body, sentFrames, wasCut, ...options }: StreamSoFar): Answer & Progress => {
  const reading = new StreamReading(options, sentFrames);
  // Frames that are taken out no longer stay in memory.
  const ready = Array.from(slicesOf(body, SLICE_BYTES), (slice) => {
    reading.feed(slice);
    return Buffer.from(reading.ready());
  });
  const answer = reading.end({ wasCut });
  return { ...answer, ...reading.progress, body: Buffer.concat([...ready, answer.body]) };
});
