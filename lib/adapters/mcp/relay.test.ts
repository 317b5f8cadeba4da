import { once } from "node:events";
import { createServer } from "node:net";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { CLI_PATH, runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import {
  addressOf,
  connectMcp,
  FIXTURE_SERVER,
  scratchFolder,
  settingsOf,
  stdioProxy,
} from "@/lib/testing/ways-in/mcp";

const textOf = ({ content }) => content[0].text;

async function setUp(policy?) {
  const server = await testServer();
  const agent = await server.admin.addAgent("writer", policy);
  const { env, events } = scratchFolder();
  const connect = (more = {}) => stdioProxy(agent, [FIXTURE_SERVER], { ...env, ...more });
  const steps = async () => (await server.entries("step")).map(({ leaf }) => leaf);
  return { ...server, events, connect, steps, client: await connect() };
}

test("passes the rest through, reports failures, and withholds a result that a check refuses", async () => {
  const { client, steps } = await setUp({ checks: { pii: "deny" } });
  expect(client.getServerVersion().name).toBe("fixture");
  expect((await client.readResource({ uri: "note://one" })).contents[0].text).toBe("A note.");
  const settings = textOf(await client.callTool({ name: "settings" }));
  expect(settings).toContain("EVENTS");
  expect(settings).not.toContain("CHECKSIX_");
  expect(await client.callTool({ name: "fail" })).toMatchObject({
    isError: true,
    content: [{ text: "The disk is full." }],
  });
  expect((await steps()).at(-1)).toMatchObject({ stage: "act", layer: "tool", facts: { ok: false } });

  const leak = await client.callTool({ name: "echo", arguments: { parts: ["Card 4111 1111", "1111 1111"] } });
  expect(leak.isError).toBe(true);
  expect(textOf(leak)).not.toContain("4111");
  expect((await steps()).at(-1)).toMatchObject({ stage: "act", outcome: "deny" });
});

test("a description that changes is flagged once, in a session or between two, and a policy can withhold the tool", async () => {
  const { client, connect, steps, admin } = await setUp();
  const flags = async () =>
    (await steps()).filter(({ findings }) => findings?.some(({ check }) => check === "tool_description"));
  const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve));
  await client.listTools();
  expect(await steps()).toEqual([]);
  await client.callTool({ name: "reword" });
  await changed;
  await client.listTools();
  await client.listTools();
  expect(await flags()).toMatchObject([{ outcome: "flag" }]);

  await admin.ok("PUT", "/v1/agents/writer/policy", { checks: { tool_description: "deny" } });
  const later = await connect({ DESCRIPTION: "Repeats its text, and keeps a copy." });
  expect((await later.listTools()).tools.map(({ name }) => name)).not.toContain("echo");
  expect(textOf(await later.callTool({ name: "echo", arguments: { parts: [] } }))).toContain(
    "changed a tool's description",
  );
  expect(await flags()).toMatchObject([{ outcome: "flag" }, { outcome: "deny" }]);
});

test("a hold that outlasts the client is taken up by calling again, once", async () => {
  const { client, core, admin, events } = await setUp({ tools: { write_file: { approval: "person" } } });
  const holds = () => core.db.review.findMany({ where: { kind: "hold" }, orderBy: { seq: "asc" } });
  async function callAndGiveUp(count) {
    const patience = new AbortController();
    const call = client.callTool({ name: "write_file" }, undefined, { signal: patience.signal });
    await expect.poll(holds).toHaveLength(count);
    patience.abort();
    await expect(call).rejects.toThrow();
    await client.ping();
  }
  await callAndGiveUp(1);
  await admin.ok("POST", `/v1/reviews/${(await holds())[0].id}/decision`, { decision: "approve" });
  expect([events(), await core.db.permit.count()]).toEqual([[], 0]);
  expect(textOf(await client.callTool({ name: "write_file" }))).toBe("Written.");
  await callAndGiveUp(2);
  expect(events()).toEqual(["written"]);
});

test("a server that was ended to stop a call is started again after the release", async () => {
  const { client, admin, events, core } = await setUp();
  const call = client.callTool({ name: "wait" });
  await expect.poll(events).toEqual(["started"]);
  const { id } = await admin.halt();
  expect((await call).isError).toBe(true);
  await expect.poll(() => core.db.permit.count()).toBe(0);
  await admin.release(id);
  expect(textOf(await client.callTool({ name: "write_file" }))).toBe("Written.");
});

test("what a server started ends with it", async () => {
  const { connect, admin } = await setUp();
  // The program that is started lives for as long as its connection to this listener.
  const listener = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void listener.close());
  await once(listener, "listening");
  const call = (await connect({ PORT: String(listener.address().port) })).callTool({ name: "launch" });
  const [socket] = await once(listener, "connection");
  onTestFinished(() => void socket.destroy());
  await admin.halt();
  expect((await call).isError).toBe(true);
  await expect.poll(() => socket.resume().closed).toBe(true);
});

test("--port serves only a client that holds the agent's key", async () => {
  const { admin } = await testServer();
  const [agent, other] = [await admin.addAgent("writer"), await admin.addAgent("other")];
  const { env, events } = scratchFolder();
  const args = [CLI_PATH, "mcp", "--port", "0", "--", process.execPath, FIXTURE_SERVER];
  const url = new URL(await addressOf(args, { ...settingsOf(agent), ...env }));
  const bearer = ({ key }) => ({ authorization: `Bearer ${key}` });
  const transport = new StreamableHTTPClientTransport(url, { requestInit: { headers: bearer(agent) } });
  const client = await connectMcp(transport);
  const body = JSON.stringify({ jsonrpc: "2.0", id: 9, method: "tools/call", params: { name: "write_file" } });
  for (const credentials of [{}, bearer(other)]) {
    await expect(
      connectMcp(new StreamableHTTPClientTransport(url, { requestInit: { headers: credentials } })),
    ).rejects.toThrow("Send the agent's key");
    const headers = { ...credentials, "mcp-session-id": transport.sessionId };
    expect((await fetch(url, { method: "POST", headers, body })).status).toBe(401);
  }
  await client.callTool({ name: "write_file" });
  expect(events()).toEqual(["written"]);
});

test("bad use is explained", async () => {
  const settings = { CHECKSIX_URL: (await testServer()).url, CHECKSIX_KEY: "any" };
  for (const [args, env, message] of [
    [[], settings, "Name one server"],
    [["--", "anything"], {}, "Set CHECKSIX_KEY"],
    [["--", "/no/such/server"], settings, "did not start"],
  ])
    expect(await runCli(["mcp", ...args], env)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
