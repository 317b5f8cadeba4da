import { EventEmitter, once } from "node:events";
import { Agent, createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { BACKGROUND_HEADER } from "@/lib/base/call-core";
import { testServer } from "@/lib/testing/server";
import { createDispatcher } from "./dispatch";
import { route } from "./route";

const BACKGROUND = { [BACKGROUND_HEADER]: "1" };

/** A dashboard that never answers, and a core with a route that does not either, as when its store hangs. */
async function setUp() {
  const [{ core }, store] = [await testServer(), new EventEmitter()];
  const answering = (path, handle) => route(`GET ${path}`, { access: "public", summary: "", handle });
  const routes = [answering("/v1/hangs", () => once(store, "back")), answering("/v1/quick", () => ({}))];
  const dashboard = { state: "running", isPrompt: true, port: () => new Promise(() => {}) };
  const server = createServer(createDispatcher({ core, routes, dashboard }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  /** Six connections, of which the event stream has one. */
  function browser(cookie: string) {
    const agent = new Agent({ keepAlive: true, maxSockets: 5 });
    const statuses: number[] = [];
    const send = (path: string, headers = {}, method = "GET") =>
      new Promise((resolve) => {
        const options = { agent, host: "127.0.0.1", port: server.address().port, path, method };
        request({ ...options, headers: { cookie, ...headers } }, (answer) => {
          statuses.push(answer.resume().statusCode);
          resolve(answer.statusCode);
        })
          .on("error", resolve)
          .end();
      });
    return { send, statuses };
  }
  return { browser, store };
}

test("whatever hangs, a browser is left a connection, and no other browser is turned away for it", async () => {
  const { browser, store } = await setUp();
  const [{ send, statuses }, other] = [browser("a=1"), browser("a=2")];
  for (let tab = 0; tab < 8; tab++) {
    void send("/data/runs");
    void send("/v1/hangs", BACKGROUND);
    void send("/runs", { accept: "text/html" });
  }
  expect(await send("/v1/quick")).toBe(200);
  await expect.poll(() => statuses.filter((status) => status === 503).length, { timeout: 20_000 }).toBe(24 - 4);
  expect(await other.send("/v1/quick", BACKGROUND)).toBe(200);

  store.emit("back");
  await expect
    .poll(() => send("/v1/quick", BACKGROUND), "The fleet's state is read while the dashboard hangs")
    .toBe(200);
});
