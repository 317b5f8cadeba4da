import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import { joinBytes, slicesOf } from "@/lib/base/pool/bytes";
import { codeOf, isProblem, Problem } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { ProtocolName } from "./fields";
import { withoutChecksixKeys, withoutProviderKey } from "./provider-key";
import type { Upstream } from "./upstreams";

export const MAX_PROXY_BODY_BYTES = 32 * 1024 * 1024;
/** A stream spends some hundred bytes on each token. */
const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const BYTES_PER_WRITE = 256 * 1024;
const MAX_COMPLAINT_BYTES = 16 * 1024;
const MAX_UPSTREAM_SILENCE_MS = 10 * MINUTE_MS;

export const KEY_HEADERS = ["x-api-key", "api-key", "x-goog-api-key"];

/** Of a request that Checksix itself makes. Anthropic needs a version, and this one takes its key in `x-api-key`. */
export const ownHeaders = (protocol: ProtocolName): IncomingHttpHeaders =>
  protocol === "anthropic" ? { "anthropic-version": "2023-06-01", "x-api-key": "" } : {};

function keyHeaders({ protocol, key }: Upstream, given: IncomingHttpHeaders): Record<string, string> {
  if (key === undefined) return {};
  if (protocol === "azure") return { "api-key": key };
  if (protocol === "gemini") return { "x-goog-api-key": key };
  // Each version of Anthropic's API has its place for the key, and the client knows which version it speaks.
  if (protocol === "anthropic" && given["x-api-key"] !== undefined) return { "x-api-key": key };
  return { authorization: `Bearer ${key}` };
}

const HOP_BY_HOP = "connection|keep-alive|transfer-encoding|upgrade|te|trailer|proxy-.*|content-length";
const NOT_SENT_UP = new RegExp(
  `^(${HOP_BY_HOP}|host|expect|accept-encoding|authorization|${KEY_HEADERS.join("|")}|x-http-method-override|cookie|forwarded|x-forwarded-.*|x-checksix-.*)$`,
);
/** The proxy shares an origin with the dashboard, so an upstream gets no say in what a browser does there. */
const NOT_SENT_DOWN = new RegExp(
  `^(${HOP_BY_HOP}|set-cookie|alt-svc|strict-transport-security|clear-site-data|access-control-.*|x-checksix-.*)$`,
);

function forwarded(headers: IncomingHttpHeaders, dropped: RegExp, mask: (text: string) => string) {
  const kept = Object.entries(headers).filter(([name]) => !dropped.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, mask(String(value))]));
}

export type UpstreamReply = Readable & Pick<IncomingMessage, "statusCode" | "headers">;

export const replyHeaders = ({ headers }: UpstreamReply, upstream: Upstream): Record<string, string> => ({
  ...forwarded(headers, NOT_SENT_DOWN, (text) => withoutProviderKey(text, upstream.key)),
  "x-content-type-options": "nosniff",
  "content-security-policy": "sandbox",
});

const upstreamFault = (code: string, message: string, status = 502): Problem =>
  new Problem(status, code, message, { layer: "provider" });

/** Only the error's code is told: its message could quote a header. */
const unreachable = (error: unknown): Problem =>
  isProblem(error)
    ? error
    : upstreamFault("upstream_unreachable", `The connection to the upstream failed (${codeOf(error) ?? "no code"}).`);

interface UpstreamCall {
  upstream: Upstream;
  request: Pick<IncomingMessage, "method" | "headers">;
  /** With any query. It is added to the upstream's base URL. */
  path: string;
  body: Uint8Array;
  signal: AbortSignal;
}

/** How servers refuse a field. Not all of them name it. */
const REFUSES_FIELD = /stream_options|include_usage|unknown|unrecogni[sz]ed|unexpected|unsupported|extra|additional/i;

/** Resolves once the upstream's headers are in. If it refuses the `rewritten` body, the request goes again as it came. */
export async function callUpstream(call: UpstreamCall, rewritten?: Uint8Array): Promise<UpstreamReply> {
  const reply = await send({ ...call, body: rewritten ?? call.body });
  const { statusCode, headers } = reply;
  if (!rewritten || (statusCode !== 400 && statusCode !== 422)) return reply;
  const complaint = await bodyOf(reply);
  if (REFUSES_FIELD.test(complaint.toString("utf8", 0, MAX_COMPLAINT_BYTES))) return send(call);
  return Object.assign(Readable.from([complaint], { objectMode: false }), { statusCode, headers });
}

function send({ upstream, request, path, body, signal }: UpstreamCall): Promise<UpstreamReply> {
  signal.throwIfAborted();
  const url = new URL(upstream.baseUrl + withoutChecksixKeys(path));
  if (url.searchParams.has("key")) url.searchParams.delete("key");
  const headers = {
    ...forwarded(request.headers, NOT_SENT_UP, withoutChecksixKeys),
    ...keyHeaders(upstream, request.headers),
    "accept-encoding": "identity",
    ...(body.length > 0 && { "content-length": body.length }),
  };
  const options = { method: request.method, headers, signal, timeout: MAX_UPSTREAM_SILENCE_MS };
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options, (reply) => {
      const status = reply.statusCode ?? 0;
      if (status < 300 || status >= 400) return resolve(reply);
      // A client that followed it would leave supervision, and a proxy that did would carry the key elsewhere.
      reply.destroy();
      reject(upstreamFault("upstream_redirected", "The upstream answered with a redirect. Set its final address."));
    });
    outgoing.on("timeout", () => outgoing.destroy(upstreamFault("upstream_silent", "The upstream fell silent.", 504)));
    outgoing.on("error", (error) => reject(unreachable(error)));
    // TLS would encrypt all that it is given at once.
    if (body.length <= BYTES_PER_WRITE) outgoing.end(body);
    else Readable.from(slicesOf(body, BYTES_PER_WRITE)).pipe(outgoing);
  });
}

export async function* chunksOf(reply: UpstreamReply): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > MAX_REPLY_BYTES)
        throw upstreamFault(
          "upstream_unreadable",
          `The upstream's answer passed the limit of ${MAX_REPLY_BYTES} bytes.`,
        );
      yield chunk;
    }
  } catch (error) {
    throw unreachable(error);
  }
}

export async function bodyOf(reply: UpstreamReply): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(reply)) chunks.push(chunk);
  return joinBytes(chunks);
}
