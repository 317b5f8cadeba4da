// The relay in this process, between the MCP SDK's client and a server that is no process of the proxy's.
import { Checksix } from "@checksix/sdk";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CreateMessageResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished, test } from "vitest";
import { testServer } from "@/lib/testing/server";
import { connectMcp } from "@/lib/testing/ways-in/mcp";
import { relay } from "./relay";

const CARD = "Card 4111 1111 1111 1111";
const SAID = { role: "user", content: { type: "text", text: CARD } };

async function setUp(tool, policy?) {
  const { admin, core, url } = await testServer();
  const { key } = await admin.addAgent("writer", policy);
  const checksix = new Checksix({ url, key });
  onTestFinished(() => checksix.close());
  const [[toProxy, fromClient], [toServer, fromProxy]] = [1, 2].map(() => InMemoryTransport.createLinkedPair());
  const server = new McpServer({ name: "remote", version: "1" });
  let calls = 0;
  server.registerTool("work", {}, () => tool(++calls));
  server.registerResource("card", "note://card", {}, ({ href }) => ({ contents: [{ uri: href, text: CARD }] }));
  server.registerPrompt("card", {}, () => ({ messages: [SAID] }));
  await server.connect(fromProxy);
  const reviewTools = async () => ({ withheld: [] });
  await relay(fromClient, {
    checksix,
    mayEndServer: false,
    holdWaitMs: 1,
    openServer: () => toServer,
    reviewTools,
    warn() {},
  });
  const client = await connectMcp(toProxy);
  const work = (options?) => client.callTool({ name: "work" }, undefined, options);
  const statesUnder = (id) => async () =>
    (await admin.ok("GET", `/v1/halts/${id}`)).instances.map(({ state }) => state);
  return { admin, core, checksix, server, client, work, statesUnder, calls: () => calls };
}

const forever = () => new Promise(() => {});

test("a hold that outlasts the proxy's wait names its review, and the same call takes it up", async () => {
  const { work, admin, calls } = await setUp(() => ({ content: [] }), { tools: { work: { approval: "person" } } });
  const { isError, content } = await work();
  const [, review] = /for review (\w+)/.exec(content[0].text);
  expect([isError, calls()]).toEqual([true, 0]);
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  expect([(await work()).isError, calls()]).toEqual([undefined, 1]);
});

test("a call that its client cancelled may still be running, so a halt does not show it as stopped", async () => {
  const { work, admin, calls, statesUnder, core } = await setUp(forever);
  const patience = new AbortController();
  const call = work({ signal: patience.signal });
  await expect.poll(calls).toBe(1);
  patience.abort();
  await expect(call).rejects.toThrow();
  const { id } = await admin.halt();
  await expect.poll(statesUnder(id)).toEqual(["stopping"]);
  // This call's step follows any report of the first, so by now that would be on the record.
  expect((await work()).isError).toBe(true);
  expect([await core.db.permit.count(), await statesUnder(id)()]).toEqual([1, ["stopping"]]);
  await admin.release(id);
  await expect.poll(() => core.db.permit.count()).toBe(0);
});

test("losing the connection to a server does not show its halted call as stopped", async () => {
  const { work, admin, calls, statesUnder, client, checksix, core } = await setUp(forever);
  const call = work();
  await expect.poll(calls).toBe(1);
  const { id } = await admin.halt();
  expect((await call).isError).toBe(true);
  await expect.poll(statesUnder(id)).toEqual(["stopping"]);
  await client.close();
  await expect.poll(() => core.db.permit.count()).toBe(0);
  await checksix.close();
  expect(await statesUnder(id)()).toEqual(["stopping"]);
});

test("a call that its client left on a server keeps a later halt from showing as stopped", async () => {
  const { work, admin, calls, statesUnder, client, core } = await setUp(forever);
  const call = work();
  await expect.poll(calls).toBe(1);
  await client.close();
  await expect(call).rejects.toThrow();
  await expect.poll(() => core.db.permit.count()).toBe(0);
  await expect.poll(statesUnder((await admin.halt()).id)).toEqual(["stopping"]);
});

test("resources, prompts and a server's requests to the model are checked", async () => {
  const { client, server } = await setUp(forever, { checks: { pii: "deny" } });
  const sampling = { method: "sampling/createMessage", params: { messages: [SAID], maxTokens: 9 } };
  for (const read of [
    () => client.readResource({ uri: "note://card" }),
    () => client.getPrompt({ name: "card" }),
    () => server.server.request(sampling, CreateMessageResultSchema),
  ])
    await expect(read()).rejects.toThrow("Checksix denied this step");
});

test("a resource that is held is given once it is approved and asked for again", async () => {
  const { client, admin } = await setUp(forever, { checks: { pii: "hold" } });
  const read = () => client.readResource({ uri: "note://card" });
  const [, review] = /for review (\w+)/.exec(await read().catch(String));
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  expect((await read()).contents[0].text).toBe(CARD);
});

test("the words of a link to a resource are checked too", async () => {
  const link = { type: "resource_link", uri: "note://one", name: "one", description: CARD };
  const { work } = await setUp(() => ({ content: [link] }), { checks: { pii: "deny" } });
  expect(await work()).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("denied") }] });
});

test("of two calls that come for one approval, one runs", async () => {
  const { work, admin, calls } = await setUp(() => ({ content: [] }), { tools: { work: { approval: "person" } } });
  const [, review] = /for review (\w+)/.exec((await work()).content[0].text);
  await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
  const results = await Promise.all([work(), work()]);
  expect([results.map(({ isError }) => isError), calls()]).toEqual([[undefined, true], 1]);
});
