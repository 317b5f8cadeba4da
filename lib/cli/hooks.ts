import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { PACKAGE_ROOT } from "@/lib/common/package-root";
import { codeOf, messageOf } from "@/lib/common/problem";
import { eventNamedIn, isEnding } from "@/lib/hooks/replies";
import { hookSettings } from "@/lib/hooks/settings";
import { parseHttpUrl } from "./arguments";
import { EXIT } from "./exit";

/** The one exit status on which Claude Code blocks. */
const BLOCK = 2;

const urlOption = () =>
  new Option("--url <url>", "the server").env("CHECKSIX_URL").default("http://127.0.0.1:4600").argParser(parseHttpUrl);

export function addHooks(program: Command): void {
  const hooks = program.command("hooks").description("Put Claude Code under supervision");
  hooks
    .command("settings")
    .description("Print the hooks for Claude Code's settings file. It changes no file")
    .addOption(urlOption())
    .option("--key <key>", "put the agent's key in the settings (default: Claude Code's own CHECKSIX_KEY)")
    .option("--http", "call the server without the shim; older versions of Claude Code then fail open")
    .action(({ url, key, http }: { url: string; key?: string; http?: boolean }) => {
      const shim = http ? undefined : [process.execPath, join(PACKAGE_ROOT, "bin", "checksix.js"), "hooks", "run"];
      console.log(JSON.stringify(hookSettings({ url: url.replace(/\/+$/, ""), key, shim }), null, 2));
    });
  hooks
    .command("run")
    .description("The shim: send the hook event on stdin to the server, and block if no answer comes")
    .addOption(urlOption())
    .action(async ({ url }: { url: string }) => {
      let payload = "";
      try {
        const { forwardHookEvent } = await import("@/lib/hooks/shim");
        payload = await text(process.stdin);
        console.log(await forwardHookEvent(url, process.env.CHECKSIX_KEY, payload));
      } catch (error) {
        const cause = messageOf(error) || codeOf(error);
        console.error(`Checksix at ${url} did not confirm this step (supervisor_unreachable): ${cause}.`);
        process.exitCode = isEnding(eventNamedIn(payload)) ? EXIT.failed : BLOCK;
      }
    });
}
