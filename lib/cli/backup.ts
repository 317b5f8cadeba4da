import { resolve } from "node:path";
import type { Command } from "commander";
import { readSettings } from "@/lib/common/settings";
import { withLocalStore } from "./local-store";

export function addBackup(program: Command): void {
  program
    .command("backup <file>")
    .summary("Write the store to one verified file")
    .description("Write the store to one file and verify it. It works while a server is running")
    .action(async (file: string) => {
      const { backUp } = await import("@/lib/backups/back-up");
      const { size, root } = await withLocalStore((store) => backUp(readSettings(), resolve(file), store.now()));
      console.log(`Backed up and verified ${size} entries. Root: ${root}`);
    });
  program
    .command("restore <file>")
    .summary("Fill an empty store from a backup")
    .description("Verify a backup and make it the store, which must be empty. The fleet starts halted")
    .action(async (file: string) => {
      const { restore } = await import("@/lib/backups/restore");
      const { size, root } = await restore(resolve(file), readSettings());
      console.log(
        `Restored and verified ${size} entries. Root: ${root}\nThe fleet is halted, and every approval has expired.`,
      );
    });
}
