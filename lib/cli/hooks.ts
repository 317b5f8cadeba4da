import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { eventNamedIn, isEnding } from "@/lib/adapters/hooks/replies";
import { hookSettings } from "@/lib/adapters/hooks/settings";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { codeOf, messageOf } from "@/lib/base/problem";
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
    .action(({ url, key }: { url: string; key?: string }) => {
      const shim = [process.execPath, join(PACKAGE_ROOT, "bin", "checksix.js"), "hooks", "run"];
      console.log(JSON.stringify(hookSettings({ url: url.replace(/\/+$/, ""), key, shim }), null, 2));
    });
  hooks
    .command("run")
    .description("The shim: send the hook event on stdin to the server, and block if no answer comes")
    .addOption(urlOption())
    .action(async ({ url }: { url: string }) => {
      const explain = (error: unknown) =>
        `Checksix at ${url} did not confirm this step (supervisor_unreachable): ${messageOf(error) || codeOf(error)}.`;
      let payload = "";
      try {
        const { answerThroughServer } = await import("@/lib/adapters/hooks/shim");
        payload = await text(process.stdin);
        console.log(
          JSON.stringify(await answerThroughServer({ url, key: process.env.CHECKSIX_KEY }, payload, explain)),
        );
      } catch (error) {
        console.error(explain(error));
        process.exitCode = isEnding(eventNamedIn(payload)) ? EXIT.failed : BLOCK;
      }
    });
}
