import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { CLI_PATH } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";
import { addressOf, scratchFolder, settingsOf } from "@/lib/testing/ways-in/mcp";

const SERVER = join(import.meta.dirname, "fixtures/verbatim.mjs");
const GREETING =
  '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}';
const ID = '"id":9007199254740995';
const ARGUMENTS = '{"message_id":1234567890123456789,"as_text":"1234567890123456789"}';
const FOUND = '{"message_id":1234567890123456789,"thread_id":-9007199254740993}';
const RESULT = `{"content":[{"type":"text","text":"Found one message."}],"structuredContent":${FOUND}}`;

const CLIENTS = {
  async stdio(server, env) {
    const proxy = spawn(process.execPath, [CLI_PATH, "mcp", ...server], { env });
    onTestFinished(() => void proxy.stdin.end());
    const lines = createInterface(proxy.stdout)[Symbol.asyncIterator]();
    return async (line) => {
      proxy.stdin.write(`${line}\n`);
      return (await lines.next()).value;
    };
  },
  async http(server, env) {
    const url = await addressOf([CLI_PATH, "mcp", "--port", "0", ...server], env);
    const headers = {
      authorization: `Bearer ${env.CHECKSIX_KEY}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    };
    return async (body) => {
      const response = await fetch(url, { method: "POST", headers, body });
      headers["mcp-session-id"] ??= response.headers.get("mcp-session-id");
      return response.text();
    };
  },
};

test.each([
  ["stdio", "stdio"],
  ["stdio", "json"],
  ["http", "events"],
])("every digit passes between a client on %s and a server on %s, and reaches the ledger", async (front, back) => {
  const { admin, entries } = await testServer();
  const folder = scratchFolder();
  const env = { ...settingsOf(await admin.addAgent("reader")), ...folder.env, RESULT };
  const server =
    back === "stdio" ? ["--", process.execPath, SERVER, back] : ["--url", await addressOf([SERVER, back], env)];
  const ask = await CLIENTS[front](server, env);
  await ask(GREETING);
  const reply = await ask(
    `{"jsonrpc":"2.0",${ID},"method":"tools/call","params":{"name":"get_message","arguments":${ARGUMENTS}}}`,
  );
  expect(folder.events()).toEqual([expect.stringContaining(ARGUMENTS)]);
  expect(reply).toContain(RESULT);
  expect(reply).toContain(ID);
  // The ledger's format has no such number, so it keeps the digits as text.
  const [decide, act] = (await entries("step")).map(({ content }) => content.step);
  expect(decide.args.message_id).toBe("1234567890123456789");
  expect(act.output.structuredContent).toEqual({ message_id: "1234567890123456789", thread_id: "-9007199254740993" });
});
