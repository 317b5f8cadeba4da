// Each agent is a real client that waits on its hold while a person decides it in the browser.
import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import OpenAI from "openai";
import { CLI_PATH } from "@/lib/testing/processes";
import { startUpstream } from "@/lib/testing/ways-in/upstream";
import { expect, test, visit } from "./support/fixtures";

// A way in gives `write`, which asks for the tool write_file and gives what the agent was told, and `written`, the
// files for which the tool ran.

async function modelProxy({ url, key }, app) {
  const upstream = await startUpstream();
  await upstream.attach(app.admin);
  const { completions } = new OpenAI({ baseURL: `${url}/proxy/openai/v1`, apiKey: key }).chat;
  const written = [];
  async function write(path) {
    upstream.script.push({ calls: [{ tool: "write_file", args: { path } }] });
    const messages = [{ role: "user", content: `Write ${path}.` }];
    const { choices } = await completions.stream({ model: "gpt-4o", messages }).finalChatCompletion();
    for (const call of choices[0].message.tool_calls) written.push(JSON.parse(call.function.arguments).path);
    return "Written.";
  }
  return {
    write: (path) => write(path).catch(({ message }) => message),
    written: () => written,
    close: upstream.close,
  };
}

async function mcpProxy({ url, key }, app) {
  const folder = join(realpathSync(app.store.dataFolder), "files");
  mkdirSync(folder);
  const server = "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js";
  const args = [CLI_PATH, "mcp", "--", process.execPath, server, folder];
  const env = { CHECKSIX_URL: url, CHECKSIX_KEY: key };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" }));
  async function write(name) {
    const call = { name: "write_file", arguments: { path: join(folder, name), content: "A note." } };
    const { isError, content } = await client.callTool(call);
    return isError ? content[0].text : "Written.";
  }
  return { write, written: () => readdirSync(folder), close: () => client.close() };
}

const PYTHON_AGENT = `
import sys
from checksix import Checksix, tool

@tool
def write_file(path: str) -> str:
    print(path, file=sys.stderr)
    return "Written."

checksix = Checksix(url=sys.argv[1], key=sys.argv[2])
for line in sys.stdin:
    try:
        with checksix.run():
            print(write_file(line.strip()))
    except Exception as error:
        print(error)
`;

async function python({ url, key }) {
  const env = { PATH: process.env.PATH, PYTHONPATH: "sdk/python" };
  const child = spawn("python3", ["-B", "-u", "-c", PYTHON_AGENT, url, key], { env });
  const [told, written] = [createInterface(child.stdout)[Symbol.asyncIterator](), []];
  createInterface(child.stderr).on("line", (line) => written.push(line));
  async function write(path) {
    child.stdin.write(`${path}\n`);
    return (await told.next()).value;
  }
  return { write, written: () => written, close: () => child.kill() };
}

test("an operator approves one hold and rejects another, from the model proxy, the MCP proxy and Python", {
  tag: "@postgresql",
}, async ({ app, page }) => {
  await app.signIn(page, "operator", "kim");
  const item = page.getByRole("article", { name: "Review" });
  for (const connect of [modelProxy, mcpProxy, python])
    await test.step(connect.name, async () => {
      const agent = await app.admin.addAgent(connect.name, { tools: { write_file: { approval: "person" } } });
      const way = await connect(agent, app);
      await visit(page, `/reviews?agent=${connect.name}`);
      const queue = page.getByRole("list", { name: "Queue" });
      async function decide(path, verdict) {
        const before = [...way.written()];
        const told = way.write(path);
        await queue.getByRole("button", { name: path }).click();
        await expect(item.getByRole("figure", { name: /^args/ }).first()).toContainText(path);
        expect(way.written()).toEqual(before);
        await item.getByRole("button", { name: verdict }).click();
        return told;
      }
      try {
        expect(await decide("wanted.txt", "Approve")).toBe("Written.");
        await expect.poll(way.written).toEqual(["wanted.txt"]);
        expect(await decide("refused.txt", "Reject")).toMatch(/rejected/i);
        expect(way.written()).toEqual(["wanted.txt"]);
      } finally {
        await way.close();
      }
    });
  const { reviews } = await app.admin.ok("GET", "/v1/reviews?view=closed");
  expect(reviews.map(({ state }) => state).sort()).toEqual([
    ...Array(3).fill("approved"),
    ...Array(3).fill("rejected"),
  ]);
});
