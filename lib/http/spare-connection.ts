// A browser has six connections to a server for all its tabs, and queues every other request behind them.
// One carries the event stream. Whatever hangs, the dashboard or the store, one more must stay free for a halt.
import type { IncomingMessage, ServerResponse } from "node:http";
import { Problem } from "@/lib/base/problem";
import { sendProblem } from "@/lib/base/wire/respond";
import { isBackgroundRead, isScriptOrStyle, sendUnavailable } from "./dashboard-proxy";

/**
 * A request is slow after `slowAfterMs`, and is turned away while its browser has `maxSlow` slow ones at that process.
 * The two are counted apart, so that a dashboard which hangs does not freeze the fleet's state.
 */
const PATIENCE = {
  core: { read: { slowAfterMs: 500, maxSlow: 1 }, other: undefined },
  dashboard: { read: { slowAfterMs: 500, maxSlow: 2 }, other: { slowAfterMs: 2500, maxSlow: 3 } },
};

const tooManySlow = (): Problem =>
  new Problem(503, "too_many_slow_requests", "Checksix is slow to answer this browser's other requests.", {
    layer: "interface",
    retryAfterSeconds: 1,
  });

export class SlowRequests {
  /** By process and cookie. An entry lasts only as long as its requests. */
  readonly #counts = new Map<string, number>();

  /** False if the request has been turned away. A read may also be answered later, ahead of its handler. */
  admit(request: IncomingMessage, response: ServerResponse, servedBy: "core" | "dashboard"): boolean {
    const { cookie } = request.headers;
    if (cookie === undefined || isScriptOrStyle(request)) return true;
    const isRead = isBackgroundRead(request);
    const patience = PATIENCE[servedBy][isRead ? "read" : "other"];
    if (!patience) return true;
    const [{ slowAfterMs, maxSlow }, browser] = [patience, `${servedBy} ${cookie}`];
    const isFull = () => (this.#counts.get(browser) ?? 0) >= maxSlow;
    const turnAway = () => (isRead ? sendProblem(response, tooManySlow()) : sendUnavailable(request, response));
    if (isFull()) {
      turnAway();
      return false;
    }
    const timer = setTimeout(() => {
      // A command that has been passed on may yet take effect, so its answer is waited for.
      if (isFull() && request.method === "GET" && !response.headersSent) return turnAway();
      this.#count(browser, 1);
      response.once("close", () => this.#count(browser, -1));
    }, slowAfterMs);
    response.once("close", () => clearTimeout(timer));
    return true;
  }

  #count(browser: string, by: number): void {
    const count = (this.#counts.get(browser) ?? 0) + by;
    if (count > 0) this.#counts.set(browser, count);
    else this.#counts.delete(browser);
  }
}
