import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { EventStream, eventFrame, MAX_UNREAD_BYTES } from "@/lib/base/event-stream";
import { testServer } from "@/lib/testing/server";
import { LONG } from "./support";

function sendRaw(port, head, body = "") {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  socket.write(`${head.join("\r\n")}\r\nHost: 127.0.0.1\r\n\r\n${body}`);
  return socket;
}

test("a stream that never reads holds up no halt, and is never called stopped", async () => {
  const { admin, port } = await testServer();
  const ada = await admin.addAgent("ada");
  sendRaw(port, ["GET /v1/signal?instance=deaf HTTP/1.1", `Authorization: Bearer ${ada.key}`]).pause();
  const hearing = await ada.listen("/v1/signal?instance=hearing");
  await expect.poll(async () => JSON.stringify(await admin.ok("GET", "/v1/instances"))).toContain("deaf");
  const { id } = await admin.halt();
  await expect
    .poll(() => hearing.events.findLast(({ event }) => event === "state")?.data.halts)
    .toMatchObject([{ id }]);
  expect((await admin.ok("GET", `/v1/halts/${id}`)).instances).toContainEqual(
    expect.objectContaining({ instance: "deaf", state: "silent" }),
  );
});

test("a stream that never reads is cut off before it costs more than its limit", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  sendRaw(server.address().port, ["GET / HTTP/1.1"]).pause();
  const [, response] = await once(server, "request");
  const [stream, frame] = [new EventStream(response), eventFrame("state", "x".repeat(100_000))];
  let mostUnread = 0;
  for (let sent = 0; sent < 1000 && !response.destroyed; sent++) {
    stream.send(frame);
    mostUnread = Math.max(mostUnread, response.writableLength);
    await nextTurn();
  }
  expect(response.destroyed).toBe(true);
  expect(mostUnread).toBeLessThan(MAX_UNREAD_BYTES + 2 * frame.length);
});

test("bodies that never end record nothing and hold nobody up", async () => {
  const { admin, port, entries } = await testServer();
  const ada = await admin.addAgent("ada");
  const head = ["POST /v1/steps HTTP/1.1", `Authorization: Bearer ${ada.key}`, "Content-Length: 1000"];
  const stalled = Array.from({ length: 50 }, () =>
    sendRaw(port, head, '{"id":"s1","run":"run","stage":"observe","content":"Hello."}'),
  );
  expect((await ada.observe("Meanwhile.")).outcome).toBe("proceed");
  // The long form waits out the time limit.
  if (LONG)
    expect(String(await once(stalled[0], "data"))).toMatch(/^HTTP\/1.1 408.*"code":"body_timeout","layer":"agent"/s);
  for (const socket of stalled) socket.destroy();
  await ada.observe("Afterwards.");
  expect(await entries("step")).toHaveLength(2);
});
