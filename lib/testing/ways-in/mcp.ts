import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { expect, onTestFinished } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { CLI_PATH, startNode } from "@/lib/testing/processes";

export const FILESYSTEM_SERVER = join(
  PACKAGE_ROOT,
  "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
);
export const FIXTURE_SERVER = join(PACKAGE_ROOT, "lib/adapters/mcp/fixtures/server.mjs");

type Agent = { url: string; key: string };
export const settingsOf = ({ url, key }: Agent) => ({ CHECKSIX_URL: url, CHECKSIX_KEY: key });

/** A folder that is removed when the test ends, with a file for the fixture server's log. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "checksix-mcp-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const EVENTS = join(folder, "events");
  writeFileSync(EVENTS, "");
  return { folder, env: { EVENTS }, events: () => readFileSync(EVENTS, "utf8").split("\n").filter(Boolean) };
}

export async function connectMcp(transport: Transport): Promise<Client> {
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

/** The MCP SDK's client, through `checksix mcp` on stdio. */
export function stdioProxy(agent: Agent, server: string[], env: Record<string, string> = {}): Promise<Client> {
  const args = [CLI_PATH, "mcp", "--", process.execPath, ...server];
  const settings = { ...settingsOf(agent), ...env };
  return connectMcp(new StdioClientTransport({ command: process.execPath, args, env: settings, stderr: "ignore" }));
}

export async function addressOf(args: string[], env: Record<string, string>): Promise<string> {
  const { child, output } = startNode(args, env);
  onTestFinished(() => void child.kill("SIGKILL"));
  await expect.poll(() => output.stdout).toContain("/mcp");
  return output.stdout.trim();
}

/** The same with Streamable HTTP on both sides of the proxy. */
export async function httpProxy(agent: Agent, env: Record<string, string>): Promise<Client> {
  const server = await addressOf([FIXTURE_SERVER, "http"], env);
  const args = [CLI_PATH, "mcp", "--url", server, "--header", "X-Token: open", "--port", "0"];
  const requestInit = { headers: { authorization: `Bearer ${agent.key}` } };
  return connectMcp(
    new StreamableHTTPClientTransport(new URL(await addressOf(args, settingsOf(agent))), { requestInit }),
  );
}
