import type { IncomingMessage } from "node:http";
import { Problem } from "@/lib/common/problem";
import type { Core } from "@/lib/core/core";

/** A browser sends cookies with requests that other sites start, so anything that changes state must come from our pages. */
export function requireSameOrigin(core: Core, { method, headers }: IncomingMessage): void {
  if (method === "GET") return;
  const { origin, host } = headers;
  const site = headers["sec-fetch-site"];
  const ours =
    origin === undefined ||
    origin === core.settings.publicUrl ||
    (URL.canParse(origin) && new URL(origin).host === host);
  if (site === undefined ? ours : site === "same-origin") return;
  throw new Problem(
    403,
    "cross_site_request",
    "This request came from another site. Behind a proxy, set CHECKSIX_PUBLIC_URL.",
  );
}

export const clientAddress = (_core: Core, request: IncomingMessage): string =>
  request.socket.remoteAddress ?? "unknown";
