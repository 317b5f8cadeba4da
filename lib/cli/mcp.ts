import { type Command, InvalidArgumentError } from "commander";
import { collect, parseHttpUrl, parsePort } from "./arguments";
import type { McpOptions } from "./mcp-proxy";

function addHeader(line: string, headers: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([\w-]+):\s*(.*)$/.exec(line) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Write it as "Name: value".');
  return { ...headers, [name]: value };
}

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .summary("Put an MCP server's tools under supervision")
    .description("Stand between an MCP client and its server, as the agent whose key is CHECKSIX_KEY")
    .argument("[command...]", "the server's command, after --")
    .option("--url <url>", "a Streamable HTTP server, in place of a command", parseHttpUrl)
    .option("--header <line>", 'a header for that server, as "Name: value"; may be repeated', addHeader)
    .option(
      "--port <port>",
      "serve Streamable HTTP on this loopback port, to clients that send the key as a Bearer token",
      parsePort,
    )
    .option("--run <name>", "put every call in this run (default: a new run after five quiet minutes)")
    .option("--instance <name>", "the name on halt receipts")
    .option("--label <key=value>", "shown beside that name; may be repeated", collect)
    .option("--keep-server", "never end the server's process to stop a halted call")
    .addHelpText("after", "\nExample:\n  checksix mcp -- node server.js")
    .action(async (command: string[], options: McpOptions) => {
      const { runMcpProxy } = await import("./mcp-proxy");
      await runMcpProxy(command, options);
    });
}
