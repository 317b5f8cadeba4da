// Where a request comes from, and whether a browser was tricked into sending it.
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Visit } from "@/lib/features/fleet/people/change-password";

/** Each trusted proxy appends one value, so only the last few were not written by the client. */
function forwarded({ settings }: Core, request: IncomingMessage, header: string): string | undefined {
  const values = settings.trustedProxies > 0 ? request.headers[header]?.toString().split(",") : undefined;
  return (values?.at(-settings.trustedProxies) ?? values?.[0])?.trim();
}

export const clientAddress = (core: Core, request: IncomingMessage): string =>
  forwarded(core, request, "x-forwarded-for") ?? request.socket.remoteAddress ?? "unknown";

export const visitOf = (core: Core, request: IncomingMessage): Visit => ({
  address: clientAddress(core, request),
  cookie: request.headers.cookie,
});

const hostOf = (core: Core, request: IncomingMessage): string =>
  forwarded(core, request, "x-forwarded-host") ?? request.headers.host ?? "";

/** Another site can point a name of its own at this server. It cannot do that with an address, or with our name. */
export function isKnownHost(core: Core, request: IncomingMessage): boolean {
  const address = `http://${hostOf(core, request)}`;
  if (!URL.canParse(address)) return false;
  const { hostname } = new URL(address);
  const { publicUrl } = core.settings;
  return (
    hostname === "localhost" ||
    isIP(hostname.replace(/^\[|\]$/g, "")) !== 0 ||
    (!!publicUrl && hostname === new URL(publicUrl).hostname)
  );
}

export const unknownHost = (): Problem =>
  new Problem(
    403,
    "unknown_host",
    "Checksix does not know itself by this name. Set CHECKSIX_PUBLIC_URL to the address that people use.",
  );

/** For everything that a cookie can reach: a browser also sends cookies with requests that other sites start. */
export function requireSameOrigin(core: Core, request: IncomingMessage): void {
  if (!isKnownHost(core, request)) throw unknownHost();
  if (request.method === "GET") return;
  const { origin, "sec-fetch-site": site = "same-origin" } = request.headers;
  const ours =
    origin === undefined ||
    origin === core.settings.publicUrl ||
    (URL.canParse(origin) && new URL(origin).host === hostOf(core, request));
  if (ours && site === "same-origin") return;
  throw new Problem(
    403,
    "cross_site_request",
    "This request came from another site. Behind a proxy, set CHECKSIX_PUBLIC_URL.",
  );
}
