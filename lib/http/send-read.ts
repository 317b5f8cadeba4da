import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { pourRead } from "@/lib/features/reader/reader";
import type { Read } from "@/lib/features/reader/reads";

/** A client that takes nothing for this long is cut off, since others may be waiting for its turn. */
const MAX_STALL_MS = 2 * MINUTE_MS;

/** The reader thread makes the bytes as fast as the client takes them. A failure midway cuts the answer short. */
export async function sendRead(
  { core, caller, response }: { core: Core; caller?: { actor: string }; response: ServerResponse },
  read: Read<unknown>,
  headers: OutgoingHttpHeaders = { "content-type": "application/json" },
): Promise<void> {
  const over = new AbortController();
  let stall: NodeJS.Timeout | undefined;
  if (response.closed) return;
  response.once("close", () => over.abort());

  function write(piece: Uint8Array, next: () => void): void {
    // A browser's slow read may have been turned away meanwhile.
    if (response.writableEnded) return;
    if (!response.headersSent)
      response.writeHead(200, { "cache-control": "no-store", "x-content-type-options": "nosniff", ...headers });
    stall = setTimeout(() => response.destroy(), MAX_STALL_MS);
    response.write(piece, (error) => {
      clearTimeout(stall);
      if (error) response.destroy();
      else next();
    });
  }
  await pourRead(core, caller?.actor ?? "", read, { write, left: over.signal }).finally(() => clearTimeout(stall));
  if (!over.signal.aborted) response.end();
}
