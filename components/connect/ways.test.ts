// Runs every snippet of docs/connecting.md, with a real address and key in place of the examples.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { CLI_PATH } from "@/lib/testing/processes";
import { FRAMEWORKS_PYTHON } from "@/lib/testing/python";
import { testServer } from "@/lib/testing/server";
import { connectMcp, FILESYSTEM_SERVER, scratchFolder } from "@/lib/testing/ways-in/mcp";
import { PROVIDER_KEY, startUpstream } from "@/lib/testing/ways-in/upstream";
import { WAYS } from "./ways";

const EXAMPLE = { url: "http://127.0.0.1:4600", key: "AGENT_KEY", cli: "/opt/checksix/bin/checksix.js" };
const page = readFileSync(join(PACKAGE_ROOT, "docs/connecting.md"), "utf8");
const blocks = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);

async function run(command, args, env = {}, input = "") {
  const running = promisify(execFile)(command, args, { cwd: PACKAGE_ROOT, env: { PATH: process.env.PATH, ...env } });
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}
const node = (code, ...flags) => run("node", [...flags, "--input-type=module"], {}, code);
const sh = (code, env?, input?) => run("sh", ["-ec", code], env, input);
const ASK = `{ model: "m", max_tokens: 9, messages: [{ role: "user", content: "Hello." }] }`;
const thenAsk = (client, method) => (settings) =>
  sh(
    `${settings} node --input-type=module`,
    {},
    `import Client from "${client}"; await new Client().${method}(${ASK});`,
  );

/** The AI SDK looks a model's name up with this provider. */
const TEST_PROVIDER = `import { scriptedModel } from "./lib/testing/ways-in/ai-model.ts";
globalThis.AI_SDK_DEFAULT_PROVIDER = { languageModel: () => scriptedModel([]) };`;

const withModel =
  (command, ...args) =>
  async (code, upstream) => {
    const model = { OPENAI_BASE_URL: `${upstream.url}/v1`, OPENAI_API_KEY: "key", OPENAI_AGENTS_DISABLE_TRACING: "1" };
    expect(await run(command, args, { ...model, PYTHONPATH: "sdk/python" }, code)).toBe("That is all.\n");
  };

const RUNNERS = {
  // Thirty tickets would take a minute.
  sdk: (code) => node(code.replace("> 30", "> 1").replace("2000", "1")),
  python: (code) => run("python3", ["-B", "-c", code], { PYTHONPATH: "sdk/python" }),
  async http(code) {
    const answers = await run("bash", ["-ec", code + code]);
    expect(new Set(answers.match(/"seq":\d+/g)).size).toBe(2);
  },
  openai: thenAsk("openai", "chat.completions.create"),
  anthropic: thenAsk("@anthropic-ai/sdk", "messages.create"),
  azure: (settings) =>
    sh(
      `${settings} node --input-type=module`,
      { OPENAI_API_VERSION: "2024-10-21" },
      `import { AzureOpenAI } from "openai"; await new AzureOpenAI().chat.completions.create(${ASK});`,
    ),
  gemini: (settings) =>
    sh(
      `${settings} node --input-type=module`,
      {},
      `import { GoogleGenAI } from "@google/genai";
      await new GoogleGenAI({}).models.generateContent({ model: "m", contents: "Hello." });`,
    ),
  async mcp(json) {
    const server = [process.execPath, FILESYSTEM_SERVER, scratchFolder().folder].map((word) => JSON.stringify(word));
    const { supervised } = JSON.parse(json.replace('"SERVER_COMMAND"', server.join())).mcpServers;
    const client = await connectMcp(new StdioClientTransport({ ...supervised, stderr: "ignore" }));
    await client.callTool({ name: "list_allowed_directories" });
  },
  async hooks(code) {
    const { env, hooks } = JSON.parse(await sh(code));
    const event = { session_id: "session", hook_event_name: "UserPromptSubmit", prompt: "Hello." };
    await sh(hooks.UserPromptSubmit[0].hooks[0].command, env, JSON.stringify(event));
  },
  ai: (code) => node(TEST_PROVIDER + code, "--import", "tsx"),
  langchain: withModel("node", "--input-type=module"),
  "langchain-python": withModel(FRAMEWORKS_PYTHON, "-"),
  "openai-agents": withModel("node", "--input-type=module"),
  "openai-agents-python": withModel(FRAMEWORKS_PYTHON, "-"),
  ofrep: async (code) => expect(await node(code)).toBe("Running.\n"),
};

async function setUp() {
  const server = await testServer();
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  return { ...server, upstream };
}

test.for(WAYS)("the snippet for $label is in the docs, and connects an agent", async ({ id, snippet }, { skip }) => {
  expect(blocks).toContain(snippet(EXAMPLE));
  skip(id.endsWith("-python") && !FRAMEWORKS_PYTHON, "It needs scripts/install-python.sh.");
  const { url, admin, upstream, core, entries } = await setUp();
  await upstream.attach(admin);
  const { key } = await admin.addAgent("newcomer");
  await RUNNERS[id](snippet({ url, key, cli: CLI_PATH }), upstream);
  if (id === "ofrep") await expect.poll(() => core.db.instance.findFirst()).toMatchObject({ name: "nightly-export" });
  else expect(new Set((await entries("step")).map(({ leaf }) => leaf.outcome))).toEqual(new Set(["proceed"]));
});

test("the other snippets set an upstream, and read the OpenAPI document and the metrics", async () => {
  const { url, upstream, clientEnv } = await setUp();
  const others = blocks.filter((block) => !WAYS.some(({ snippet }) => snippet(EXAMPLE) === block)).join("");
  const local = others
    .replaceAll(EXAMPLE.url, url)
    .replace("https://api.openai.com", upstream.url)
    .replace("PROVIDER_KEY", PROVIDER_KEY);
  expect(await sh(local, clientEnv)).toMatch(/"hasKey":true.*"openapi":"3\.1\.0".*checksix_ledger_entries \d/s);
});
