import type { Command } from "commander";
import { readSettings } from "@/lib/base/settings";
import { parsePort } from "./arguments";

async function serve(options: { port: number; host: string; dashboard: boolean }): Promise<void> {
  const { startServer } = await import("@/lib/server/start-server");
  const { inviteFirstAdmin } = await import("@/lib/features/fleet/people/invitations");
  // The handlers stay, since npm and the terminal may each pass on the same Ctrl-C.
  const asked = new Promise<string>((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
  const { core, url, stop } = await startServer({ settings: readSettings(), ...options });
  try {
    // Agents are being answered by now, and a store that falters for a moment is no reason to drop them.
    const invitation = await inviteFirstAdmin(core).catch((error) =>
      core.log.warn({ err: error }, "No link for a first admin was made. If there is no admin yet, start again"),
    );
    core.log.info({ url, store: core.db.$traits.name, entries: core.writer.size }, "Serving");
    console.log(`Checksix is serving on ${core.url}`);
    if (invitation) console.log(`Create the first admin with this one-time link: ${core.url}${invitation.path}`);
    core.log.info({ signal: await asked }, "Shutting down");
  } finally {
    await stop();
  }
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .summary("Serve agents and the dashboard")
    .description("Migrate the store, then serve agents and the dashboard on one port")
    .option("--port <port>", "the port, or 0 for any free one", parsePort, 4600)
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .option("--no-dashboard", "serve the API alone")
    .action(serve);
}
