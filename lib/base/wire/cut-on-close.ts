import type { ServerResponse } from "node:http";
import { Problem } from "@/lib/base/problem";

/** Aborts when the client leaves before it has its answer. */
export function cutOnClose(response: ServerResponse): AbortController {
  const cut = new AbortController();
  const abort = () => {
    if (!response.writableEnded) cut.abort(new Problem(400, "client_left", "The client closed the connection."));
  };
  if (response.closed || response.socket?.destroyed) abort();
  else response.once("close", abort);
  return cut;
}
