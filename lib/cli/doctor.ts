import type { Command } from "commander";
import { print } from "@/lib/base/printable";
import { EXIT } from "./exit";

export function addDoctor(program: Command): void {
  program
    .command("doctor")
    .summary("Check this installation")
    .description("Check this installation, its settings, its store and its server. It changes nothing")
    .action(async () => {
      const { diagnose } = await import("@/lib/server/diagnose");
      for await (const { subject, state, detail } of diagnose()) {
        print(`${state.padEnd(6)} ${subject.padEnd(11)} ${detail}`);
        if (state === "FAILED") process.exitCode = EXIT.failed;
      }
    });
}
