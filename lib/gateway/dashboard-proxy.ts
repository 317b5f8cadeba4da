import { Agent, request as forward, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { Problem } from "@/lib/common/problem";
import type { Core } from "@/lib/core/core";
import { PATH_HEADER } from "@/lib/dashboard/host";
import { dashboardProcess } from "@/lib/dashboard/process";
import { html, sendPage } from "./html";
import { isKnownHost, unknownHost } from "./origin";
import { pageHeaders } from "./page-headers";
import { sendProblem } from "./respond";

export const DASHBOARD_SILENCE_MS = 20_000;
export const MAX_DASHBOARD_REQUESTS = 256;

function sendUnavailable(request: IncomingMessage, response: ServerResponse): void {
  const message =
    "The dashboard is not answering. It is a separate process, so this says nothing about the agents or the kill switch.";
  if (response.headersSent) response.destroy();
  else if (request.headers.accept?.includes("text/html")) {
    const body = html`<p>${message}</p><p><a href="/emergency">Open the emergency kill switch</a></p><p><a href="">Try again</a></p>`;
    sendPage(response, 503, "Dashboard unavailable", body);
  } else
    sendProblem(
      response,
      new Problem(503, "dashboard_unavailable", message, { layer: "interface", retryAfterSeconds: 2 }),
    );
}

/** Passes a request to the dashboard's process. Whatever happens there costs the core one socket and one timer. */
export function createDashboardProxy(core: Core): RequestListener {
  const agent = new Agent({ keepAlive: true });
  const publicUrl = core.settings.publicUrl ? new URL(core.settings.publicUrl) : undefined;
  let inFlight = 0;
  core.stopping.addEventListener("abort", () => agent.destroy());

  return async (request, response) => {
    if (!isKnownHost(core, request)) return sendProblem(response, unknownHost());
    if (inFlight >= MAX_DASHBOARD_REQUESTS || !request.url?.startsWith("/")) return sendUnavailable(request, response);
    inFlight += 1;
    const done = new AbortController();
    response.once("close", () => {
      inFlight -= 1;
      if (!response.writableFinished) done.abort();
    });
    const port = await core.service(dashboardProcess).port();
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
      response.writeHead(answer.statusCode ?? 502, { ...answer.headers, ...guarding });
      pipeline(answer, response, () => {});
    });
    upstream.on("timeout", () => upstream.destroy());
    upstream.on("error", () => sendUnavailable(request, response));
    request.pipe(upstream);
  };
}
