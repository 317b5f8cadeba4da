import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { CLI_PATH } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { addressOf, FIXTURE_SERVER, scratchFolder, settingsOf } from "@/lib/testing/ways-in/mcp";

const SERVER = join(import.meta.dirname, "fixtures/asking.mjs");
const POLICY = {
  tools: { visit: {}, wait: {}, reword: {}, pay: { approval: "person" } },
  checks: { pii: "deny", "allow-list": "deny" },
};
const textOf = ({ content }) => content[0].text;

async function clientOf(transport, mode) {
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
  );
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

/** Resolves with a way to connect a client. */
async function proxyFor(agent, env, front, server, mode = { pin: "2026-07-28" }) {
  const settings = { ...settingsOf(agent), ...env };
  if (front === "stdio") {
    const options = { command: process.execPath, args: [CLI_PATH, "mcp", ...server], env: settings, stderr: "ignore" };
    return () => clientOf(new StdioClientTransport(options), mode);
  }
  const url = new URL(await addressOf([CLI_PATH, "mcp", "--port", "0", ...server], settings));
  const requestInit = { headers: { authorization: `Bearer ${agent.key}` } };
  return () => clientOf(new StreamableHTTPClientTransport(url, { requestInit }), mode);
}

test.each([
  ["stdio", "HTTP"],
  ["HTTP", "stdio"],
])("MCP 2026-07-28, from a client on %s to a server on %s", async (front, back) => {
  const { admin, core, entries } = await testServer();
  const { env, events } = scratchFolder();
  const server = back === "HTTP" ? ["--url", await addressOf([SERVER, "http"], env)] : ["--", process.execPath, SERVER];
  const connect = await proxyFor(await admin.addAgent("payer", POLICY), env, front, server);
  const client = await connect();
  const steps = async (tool) =>
    (await entries("step")).flatMap(({ leaf }) =>
      leaf.tool === tool ? `${leaf.stage} ${leaf.facts.ok ?? leaf.outcome}` : [],
    );

  // Two clients of one port begin with the same ids.
  const visits = [client, front === "HTTP" ? await connect() : client].map(async (each, index) => {
    const [city, progress] = [["Zürich", "Oslo"][index], []];
    await each.listTools();
    const result = await each.callTool(
      { name: "visit", arguments: { city } },
      { onprogress: (p) => progress.push(p.progress) },
    );
    return [textOf(result), ...progress];
  });
  expect(await Promise.all(visits)).toEqual([
    ["Zürich", 6],
    ["Oslo", 4],
  ]);
  expect(await client.callTool({ name: "purge" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("Checksix denied") }],
  });
  const changed = new Promise((resolve) => client.setNotificationHandler("notifications/tools/list_changed", resolve));
  await client.listen({ toolsListChanged: true });
  await client.callTool({ name: "reword" });
  await changed;

  let onQuestion = async () => expect(await steps("pay")).toEqual(["decide hold", "decide proceed"]);
  client.setRequestHandler("elicitation/create", () => onQuestion().then(() => ({ action: "accept", content: {} })));
  async function pay(...words) {
    const paying = client.callTool({ name: "pay", arguments: { words } });
    const open = () => core.db.review.findFirst({ where: { kind: "hold", state: "open" } });
    await expect.poll(open).toBeTruthy();
    await admin.ok("POST", `/v1/reviews/${(await open()).id}/decision`, { decision: "approve" });
    return textOf(await paying);
  }
  expect(await pay("Sure?")).toBe("Paid.");
  expect(await steps("pay")).toEqual(["decide hold", "decide proceed", "act true"]);
  expect(await pay("Card 4111 1111", "1111 1111?")).toContain("Checksix denied");

  let halt;
  onQuestion = async () => {
    halt = await admin.halt();
    await expect.poll(() => core.db.permit.count()).toBe(0);
  };
  expect(await pay("Really?")).toContain("kill_switch");
  expect((await steps("pay")).filter((step) => step.startsWith("act"))).toEqual(["act true", "act false", "act false"]);
  await admin.release(halt.id);

  const patience = new AbortController();
  const given = client.callTool({ name: "wait" }, { signal: patience.signal }).catch(() => "gave up");
  await expect.poll(events).toEqual(["paid", "started"]);
  patience.abort();
  expect(await given).toBe("gave up");
  await expect.poll(events).toEqual(["paid", "started", "cancelled"]);
  const waiting = client.callTool({ name: "wait" });
  await expect.poll(events).toHaveLength(4);
  halt = await admin.halt();
  expect(textOf(await waiting)).toContain("kill_switch");
  await expect.poll(events).toHaveLength(5);
  // A process can be ended. An HTTP server that was hung up on has said nothing of its work.
  const counts = async () => (await admin.ok("GET", `/v1/halts/${halt.id}`)).counts;
  await expect.poll(() => core.db.permit.count()).toBe(0);
  await expect.poll(counts).toMatchObject({ confirmed: back === "stdio" ? 1 : 0 });
});

test("a client that tries 2026-07-28 first falls back to an older server's version", async () => {
  const { admin } = await testServer();
  const { env } = scratchFolder();
  const connect = await proxyFor(
    await admin.addAgent("writer"),
    env,
    "HTTP",
    ["--", process.execPath, FIXTURE_SERVER],
    "auto",
  );
  const client = await connect();
  expect([client.getProtocolEra(), textOf(await client.callTool({ name: "write_file" }))]).toEqual([
    "legacy",
    "Written.",
  ]);
});
