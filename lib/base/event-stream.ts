import type { ServerResponse } from "node:http";

export const HEARTBEAT_MS = 2000;
/** A client that stops reading is cut off here, and learns what it missed when it reconnects. */
export const MAX_UNREAD_BYTES = 1024 * 1024;

/** Written once and sent to many. */
export const eventFrame = (event: string, data: unknown): string =>
  `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;

/** A response that carries server-sent events. */
export class EventStream {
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

  close(): void {
    this.response.end();
  }

  onClose(listener: () => void): void {
    // The client may have left while the request was being authorised.
    if (this.response.closed || this.response.socket?.destroyed) queueMicrotask(listener);
    else this.response.once("close", listener);
  }
}
