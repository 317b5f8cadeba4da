// The other tests use AI SDK 6. Here the built SDK stands beside version 7, as in a user's project.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { satisfies } from "semver";
import { expect, onTestFinished, test } from "vitest";
import { testServer } from "@/lib/testing/server";
import { startUpstream } from "@/lib/testing/ways-in/upstream";

/** Version 7 asks for Node 22, which CI installs. So far it also runs on 20. */
const NODE = process.env.CHECKSIX_TEST_NODE ?? process.execPath;
const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

function project() {
  const folder = mkdtempSync(join(tmpdir(), "checksix-ai-7-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const part of ["dist", "package.json"])
    cpSync(join("sdk/typescript", part), join(folder, "node_modules/@checksix/sdk", part), { recursive: true });
  mkdirSync(join(folder, "node_modules/@ai-sdk"));
  symlinkSync(resolve("node_modules/ai-7"), join(folder, "node_modules/ai"));
  symlinkSync(resolve("node_modules/@ai-sdk/openai-4"), join(folder, "node_modules/@ai-sdk/openai"));
  cpSync("sdk/typescript/src/fixtures/ai-agent.mjs", join(folder, "agent.mjs"));
  return folder;
}

test("AI SDK 7 is within the peer range, and its calls are permitted, denied, charged and halted", async () => {
  const { ai: range } = manifestOf("sdk/typescript").peerDependencies;
  expect(["ai", "ai-7"].map((name) => satisfies(manifestOf(`node_modules/${name}`).version, range))).toEqual([
    true,
    true,
  ]);

  const { admin, entries } = await testServer();
  const policy = { tools: { search: {} }, checks: { "allow-list": "deny" }, budget: { toolCalls: 1 } };
  const { url, key } = await admin.addAgent("writer", policy);
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  const [search, purge] = ["search", "purge"].map((tool) => ({ calls: [{ tool, args: {} }] }));
  upstream.script.push(purge, search, { text: "Whole." }, purge, search, { text: "Streamed." }, search, search);
  const options = { cwd: project(), env: { CHECKSIX_URL: url, CHECKSIX_KEY: key } };
  const { stdout } = await promisify(execFile)(NODE, ["agent.mjs", `${upstream.url}/v1`], options);

  expect(JSON.parse(stdout)).toEqual({
    version: "v4",
    texts: ["Whole.", "Streamed."],
    ran: ["search", "search", "search"],
    halt: ["HaltedError", "budget_exhausted"],
  });
  expect((await entries("step")).flatMap(({ leaf }) => leaf.usage?.tokens ?? [])).toEqual(Array(8).fill(120));
});
