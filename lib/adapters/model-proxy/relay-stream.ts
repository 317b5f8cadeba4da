// A stream is read here as it arrives, frame by small frame. Whatever needs all of a long one, or a large frame, is left
// to a worker, which reads it again from its beginning.
import { once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { joinBytes, slicesOf } from "@/lib/base/pool/bytes";
import { sizeOf } from "@/lib/base/pool/packed";
import { chunksOf, type UpstreamReply } from "@/lib/features/fleet/upstreams/call-upstream";
import type { Flight } from "./flight";
import type { Answer } from "./read-reply";
import readStream from "./read-stream.worker";
import { type Progress, type StreamOptions, StreamReading } from "./stream-reading";

const BYTES_PER_TURN = 16 * 1024;
/** Of a frame, and of a stream that is ended here. */
const MAX_BYTES_AT_ONCE = 128 * 1024;
/** Its frames stay in memory as objects, which the main thread's garbage collector must go through. */
const MAX_BYTES_READ_HERE = 8 * 1024 * 1024;
const MIN_REREAD_PAUSE_MS = 200;
/** A worker spends at most a fifth of its time on one stream. */
const PAUSE_PER_REREAD_MS = 4;

export class StreamRelay {
  readonly #chunks: Uint8Array[] = [];
  #bytes = 0;
  #reading: StreamReading | undefined;
  #progress: Progress = { sentFrames: 0, isBlocked: false };
  #answer: Promise<Answer> | undefined;

  constructor(
    private readonly flight: Flight,
    private readonly options: StreamOptions,
  ) {
    this.#reading = new StreamReading(options);
  }

  /** Passes on what may go at once, and resolves with the rest. */
  async relay(reply: UpstreamReply): Promise<Answer> {
    const { signal, call } = this.flight;
    let bytesThisTurn = 0;
    for await (const chunk of chunksOf(reply)) {
      for (const slice of slicesOf(chunk, BYTES_PER_TURN)) {
        if (bytesThisTurn >= BYTES_PER_TURN) bytesThisTurn = await nextTurn(0);
        signal.throwIfAborted();
        if (this.#reading) bytesThisTurn += slice.length;
        const ready = this.#take(slice);
        if (ready !== "" && !call.response.write(ready)) await once(call.response, "drain", { signal });
      }
      if (this.#reading?.hasFailed) break;
    }
    return this.end({ wasCut: false });
  }

  /** All that has arrived. */
  end({ wasCut }: { wasCut: boolean }): Promise<Answer> {
    const isSmall = this.#bytes + sizeOf(this.options.question.next) <= MAX_BYTES_AT_ONCE;
    const read = async () => (isSmall && this.#reading?.end({ wasCut })) || this.#reread({ wasCut });
    this.#answer ??= read();
    this.#reading = undefined;
    return this.#answer;
  }

  #take(slice: Uint8Array): string {
    this.#chunks.push(slice);
    this.#bytes += slice.length;
    const reading = this.#reading;
    if (!reading) return "";
    reading.feed(slice);
    const ready = reading.ready();
    this.#progress = reading.progress;
    const limit = this.#progress.isBlocked ? MAX_BYTES_AT_ONCE : MAX_BYTES_READ_HERE;
    if (!reading.hasFailed && (this.#bytes > limit || reading.openBytes > MAX_BYTES_AT_ONCE)) {
      this.#reading = undefined;
      // The reading at the end meets whatever fault this one does.
      this.#follow().catch(() => {});
    }
    return ready;
  }

  /** Keeps text coming, in bursts. */
  async #follow(): Promise<void> {
    for (let [readBytes, tookMs] = [0, 0]; !this.#progress.isBlocked; ) {
      await sleep(Math.max(MIN_REREAD_PAUSE_MS, PAUSE_PER_REREAD_MS * tookMs));
      if (this.#answer) return;
      if (readBytes === this.#bytes) continue;
      const beganMs = performance.now();
      readBytes = this.#bytes;
      const { body, failed, sentFrames, isBlocked } = await this.#reread({ wasCut: true });
      if (this.#answer || failed || this.flight.signal.aborted) return;
      this.flight.call.response.write(body);
      [this.#progress, tookMs] = [{ sentFrames, isBlocked }, performance.now() - beganMs];
    }
  }

  async #reread({ wasCut }: { wasCut: boolean }) {
    const [body, { sentFrames }] = [await joinBytes([...this.#chunks]), this.#progress];
    return this.flight.run(readStream, { ...this.options, body, sentFrames, wasCut });
  }
}
