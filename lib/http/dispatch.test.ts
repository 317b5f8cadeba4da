import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { MAX_BODY_BYTES, MAX_NESTING } from "@/lib/base/wire/body";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";

const step = { id: "s1", run: "r1", stage: "observe", content: "Hello." };
const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const withContent = (json) => `{"id":"s1","run":"r1","stage":"observe","content":${json}}`;

const REFUSED = [
  ["text that is not JSON", "{oops", 400, "malformed_json"],
  ["no body", "", 400, "invalid_request", "stage"],
  ["an array", [], 400, "invalid_request", ""],
  ["an unknown stage", { ...step, stage: "ponder" }, 400, "invalid_request", "stage"],
  ["no id", { ...step, id: undefined }, 400, "invalid_request", "id"],
  ["a long id", { ...step, id: "x".repeat(201) }, 400, "invalid_request", "id"],
  ["a NUL in a name", { ...step, run: "a\0b" }, 400, "invalid_request", "run"],
  ["no content", { ...step, content: undefined }, 400, "invalid_request", "content"],
  ["an influence above 1", { ...step, influence: 1.01 }, 400, "invalid_request", "influence"],
  ["an influence as text", { ...step, influence: "0.5" }, 400, "invalid_request", "influence"],
  ["a decision with no tool", { ...step, stage: "decide" }, 400, "invalid_request", "tool"],
  [
    "a negative estimate",
    { ...step, stage: "decide", tool: "t", estimate: { usd: -1 } },
    400,
    "invalid_request",
    "estimate.usd",
  ],
  ["an act of nothing", { ...step, stage: "act", ok: true }, 400, "invalid_request", "decision"],
  ["an unknown parent", { ...step, parentRun: "nobody" }, 400, "invalid_request", "parentRun"],
  ["an infinite number", withContent("[1e999]"), 400, "invalid_request", ""],
  ["one level too many", withContent(nested(MAX_NESTING)), 400, "body_too_deep"],
  ["a million levels", withContent(nested(1e6)), 400, "body_too_deep"],
  ["a body over the limit", { ...step, content: "x".repeat(MAX_BODY_BYTES) }, 413, "body_too_large"],
];

test("malformed, oversized and unauthenticated requests get a clear 4xx and change nothing", async () => {
  const { admin, core, url } = await testServer();
  const ada = await admin.addAgent("ada");
  const before = core.writer.size;
  for (const [name, body, status, code, path] of REFUSED) {
    const reply = await ada.request("POST", "/v1/steps", body);
    expect([reply.status, reply.body.code, reply.body.path, reply.body.layer], name).toEqual([
      status,
      code,
      path,
      "agent",
    ]);
    expect(reply.headers.get("content-type")).toBe("application/problem+json");
  }
  for (const secret of [undefined, "c6k_wrong"]) {
    expect(await new Api(url, secret).request("POST", "/v1/steps", step)).toMatchObject({
      status: 401,
      body: { code: "unauthenticated" },
    });
  }
  expect((await ada.request("GET", "/v1/steps")).status).toBe(405);
  expect((await fetch(`${url}/healthz`, { method: "HEAD" })).status).toBe(200);
  expect((await ada.request("POST", "/v1/nothing", {})).status).toBe(404);
  expect((await ada.request("POST", "/v1/runs/%E0%A4%A/parent-token")).status).toBe(400);
  expect([core.writer.size, await core.db.run.count()]).toEqual([before, 0]);

  expect((await ada.request("POST", "/v1/steps", withContent(nested(MAX_NESTING - 1)))).status).toBe(200);
});

test.each([
  ["declares too many bytes", { "content-length": MAX_BODY_BYTES + 1 }, 1],
  ["has no length and does not end", {}, MAX_BODY_BYTES + 1],
])("a body that %s is refused before it is all sent", async (_name, headers, bytes) => {
  const { admin, url } = await testServer();
  const { key } = await admin.addAgent("ada");
  const status = await new Promise((resolve, reject) => {
    const sending = request(
      `${url}/v1/steps`,
      { method: "POST", headers: { authorization: `Bearer ${key}`, ...headers } },
      (response) => {
        resolve(response.statusCode);
        sending.destroy();
      },
    );
    sending.on("error", reject).write(Buffer.alloc(bytes, " "));
  });
  expect(status).toBe(413);
});

test("a person who is disabled while their body is arriving is refused", async () => {
  const { admin, url } = await testServer();
  const kim = await admin.addPerson("kim", "admin");
  const sending = request(`${url}/v1/tokens`, { method: "POST", headers: { authorization: `Bearer ${kim.secret}` } });
  sending.write('{"name":"spare",');
  await kim.ok("GET", "/v1/me");
  await admin.ok("PATCH", "/v1/people/kim", { disabled: true });
  const [response] = await once(sending.end('"role":"admin"}'), "response");
  expect(response.resume().statusCode).toBe(401);
});

test("requests that arrive in one packet are read whole, chunk by chunk, and judged in order", async () => {
  const { admin, port, entries } = await testServer();
  const { key } = await admin.addAgent("ada");
  const head = `POST /v1/steps HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${key}\r\nTransfer-Encoding: chunked\r\n\r\n`;
  const inChunks = (text) => text.replace(/.{1,9}/g, (part) => `${part.length}\r\n${part}\r\n`);
  const ids = ["s1", "s2", "s3"];
  const socket = connect(port, "127.0.0.1").resume();
  onTestFinished(() => void socket.destroy());
  socket.write(ids.map((id) => `${head}${inChunks(JSON.stringify({ ...step, id }))}0\r\n\r\n`).join(""));
  await expect
    .poll(async () => (await entries("step")).map(({ leaf, content }) => [leaf.step, content.step.content]))
    .toEqual(ids.map((id) => [id, "Hello."]));
});
