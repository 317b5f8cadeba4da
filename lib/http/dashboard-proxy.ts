import { Agent, request as forward, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { BACKGROUND_HEADER } from "@/lib/base/call-core";
import { html } from "@/lib/base/html";
import { Problem } from "@/lib/base/problem";
import { sendProblem } from "@/lib/base/wire/respond";
import type { Core } from "@/lib/features/core";
import type { DashboardState } from "@/lib/features/health";
import { sendPage } from "./html";
import { isKnownHost, unknownHost } from "./origin";
import { PATH_HEADER, pageHeaders } from "./page-headers";

const DASHBOARD_SILENCE_MS = 20_000;
const MAX_DASHBOARD_REQUESTS = 256;

const RETRY_AFTER_SECONDS = 2;

/** The dashboard's process, as requests need to know it. */
export interface Dashboard {
  readonly state: DashboardState;
  /** Whether a request is likely to be taken up now. */
  readonly isPrompt: boolean;
  port(): Promise<number | undefined>;
}

export function sendUnavailable(request: IncomingMessage, response: ServerResponse): void {
  const message =
    "The dashboard is not answering. It is a separate process, so this says nothing about the agents or the kill switch.";
  if (response.writableEnded) return;
  if (response.headersSent) response.destroy();
  else if (request.headers.accept?.includes("text/html")) {
    const body = html`<p>${message}</p><p><a href="/emergency">Open the emergency kill switch</a></p><p><a href="">Try again</a></p>`;
    if (request.method === "GET") response.setHeader("refresh", RETRY_AFTER_SECONDS);
    sendPage(response, 503, "Dashboard unavailable", body);
  } else
    sendProblem(
      response,
      new Problem(503, "dashboard_unavailable", message, {
        layer: "interface",
        retryAfterSeconds: RETRY_AFTER_SECONDS,
      }),
    );
}

/** A page that has just been served needs these, so they are never turned away while there is a process. */
export const isScriptOrStyle = ({ url = "" }: IncomingMessage): boolean => url.startsWith("/_next/static/");

/** Nobody is waiting for these, and they are asked for again. */
export const isBackgroundRead = ({ method, url = "", headers }: IncomingMessage): boolean =>
  method === "GET" && (BACKGROUND_HEADER in headers || /^\/(data\/|icon|favicon)/.test(url));

/** Passes a request to the dashboard's process. Whatever happens there costs the core one socket and one timer. */
export function createDashboardProxy(core: Core, dashboard: Dashboard): RequestListener {
  const agent = new Agent({ keepAlive: true });
  const publicUrl = core.settings.publicUrl ? new URL(core.settings.publicUrl) : undefined;
  let inFlight = 0;
  core.stopping.addEventListener("abort", () => agent.destroy());

  return async (request, response) => {
    if (!isKnownHost(core, request)) return sendProblem(response, unknownHost());
    const isAway = isBackgroundRead(request) ? !dashboard.isPrompt : dashboard.state === "hung";
    if ((isAway && !isScriptOrStyle(request)) || inFlight >= MAX_DASHBOARD_REQUESTS || !request.url?.startsWith("/"))
      return sendUnavailable(request, response);
    inFlight += 1;
    const done = new AbortController();
    let relayed: IncomingMessage | undefined;
    response.once("close", () => {
      inFlight -= 1;
      if (!relayed?.complete) done.abort();
    });
    const port = await dashboard.port();
    if (port === undefined) return sendUnavailable(request, response);
    // Server actions compare these with the browser's Origin.
    const host =
      request.headers.origin === publicUrl?.origin && publicUrl
        ? publicUrl.host
        : (request.headers.host ?? "localhost");
    const { connection, ...passed } = request.headers;
    const guarding = pageHeaders(publicUrl?.protocol === "https:");
    const forwarded = { host, "x-forwarded-host": host, "x-forwarded-proto": "http", [PATH_HEADER]: request.url };
    const headers = { ...passed, ...forwarded, "content-security-policy": guarding["content-security-policy"] };
    const options = {
      host: "127.0.0.1",
      port,
      method: request.method,
      path: request.url,
      headers,
      agent,
      signal: done.signal,
    };
    const upstream = forward({ ...options, timeout: DASHBOARD_SILENCE_MS }, (answer) => {
      if (response.headersSent) return void answer.destroy();
      relayed = answer;
      response.writeHead(answer.statusCode ?? 502, { ...answer.headers, ...guarding });
      pipeline(answer, response, () => {});
    });
    upstream.on("timeout", () => upstream.destroy());
    upstream.on("error", () => sendUnavailable(request, response));
    request.pipe(upstream);
  };
}
