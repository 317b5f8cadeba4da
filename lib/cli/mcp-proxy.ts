import { hash } from "node:crypto";
import { Checksix } from "@checksix/sdk";
import { StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { exactFetch } from "@/lib/adapters/mcp/exact-integers";
import { OwnStdio } from "@/lib/adapters/mcp/lines";
import { type RelaySettings, relay } from "@/lib/adapters/mcp/relay";
import { ServerProcess } from "@/lib/adapters/mcp/server-process";
import { messageOf, setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { callRoute } from "@/lib/http/client";
import { listen } from "@/lib/server/listen";
import { EXIT } from "./exit";
import { ownLabels } from "./own-labels";

export interface McpOptions {
  url?: string;
  header?: Record<string, string>;
  port?: number;
  run?: string;
  instance?: string;
  label?: string[];
  keepServer?: boolean;
}

/** The server gets the environment that its client meant for it, less anything that lets it speak to Checksix. */
const serverEnvironment = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("CHECKSIX_")),
  ) as NodeJS.ProcessEnv;

function openServer(command: string[], { url, header }: McpOptions): Transport {
  return url === undefined
    ? new ServerProcess(command, serverEnvironment())
    : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: header }, fetch: exactFetch });
}

function onExitSignal(listener: () => void): void {
  process.once("SIGINT", listener).once("SIGTERM", listener).once("SIGHUP", listener);
}

async function serveStdio(settings: RelaySettings): Promise<void> {
  const client = new OwnStdio();
  const { closed } = await relay(client, settings).catch((error) => {
    throw setupProblem("cannot_start_server", `The MCP server did not start: ${messageOf(error)}.`);
  });
  onExitSignal(() => client.close());
  if ((await closed) === "client") return;
  settings.warn("The MCP server has ended.");
  process.exitCode = EXIT.failed;
}

async function serveHttp(settings: RelaySettings, port: number, key: string): Promise<void> {
  const { createHttpFront } = await import("@/lib/adapters/mcp/http-front");
  const front = createHttpFront(settings, key);
  console.log(`${await listen(front.server, "127.0.0.1", port)}/mcp`);
  await new Promise<void>(onExitSignal);
  await front.close();
}

export async function runMcpProxy(command: string[], options: McpOptions): Promise<void> {
  if ((options.url === undefined) === (command.length === 0))
    throw setupProblem("no_server", "Name one server: its command after `--`, or its address with --url.");
  const key = process.env.CHECKSIX_KEY?.trim();
  if (!key) throw setupProblem("no_key", "Set CHECKSIX_KEY to the agent's key.");
  const { serverUrl } = readSettings();
  const checksix = new Checksix({ url: serverUrl, key, instance: options.instance, labels: ownLabels(options.label) });
  // A command line can hold a secret, so only its digest is sent.
  const server = hash("sha256", JSON.stringify(options.url ?? command));
  const settings: RelaySettings = {
    checksix,
    run: options.run,
    mayEndServer: options.url === undefined && !options.keepServer,
    openServer: () => openServer(command, options),
    reviewTools: (tools) =>
      callRoute({ url: serverUrl, headers: { authorization: `Bearer ${key}` } }, "POST /v1/mcp/tools", {
        body: { server, instance: checksix.instance, tools },
      }),
    warn: (message) => console.error(`checksix: ${message}`),
  };
  try {
    await (options.port === undefined ? serveStdio(settings) : serveHttp(settings, options.port, key));
  } finally {
    await checksix.close();
    process.stdin.destroy();
  }
}
