import type { ServerResponse } from "node:http";

export const HEARTBEAT_MS = 2000;
/** A client that stops reading is cut off here, and learns what it missed when it reconnects. */
export const MAX_UNREAD_BYTES = 1024 * 1024;

/** Written once and sent to many. */
export const eventFrame = (event: string, data: unknown): string =>
  `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;

/** A response that carries server-sent events. */
export class EventStream {
  /** By rank. */
  readonly #held: string[] = [];

  constructor(private readonly response: ServerResponse) {
    response.writeHead(200, {
      "content-type": "text/event-stream",
      "cache-control": "no-store, no-transform",
      // nginx would otherwise hold events back in its buffer.
      "x-accel-buffering": "no",
    });
  }

  send(frame: string): void {
    if (this.response.writableLength > MAX_UNREAD_BYTES) this.response.destroy();
    else if (!this.response.writableEnded) this.response.write(frame);
  }

  /**
   * For an event that makes earlier ones of its rank needless. While the client is behind, only the latest of each
   * rank waits, and they go out lowest rank first. So a slow client is never cut off, and never reads a backlog.
   */
  sendLatest(rank: number, frame: string): void {
    const { response } = this;
    if (response.writableEnded) return;
    if (this.#held.length === 0 && !response.writableNeedDrain) return void response.write(frame);
    if (this.#held.length === 0)
      response.once("drain", () => response.writableEnded || response.write(this.#held.splice(0).join("")));
    this.#held[rank] = frame;
  }

  close(): void {
    this.response.end();
  }

  onClose(listener: () => void): void {
    // The client may have left while the request was being authorised.
    if (this.response.closed || this.response.socket?.destroyed) queueMicrotask(listener);
    else this.response.once("close", listener);
  }
}
