import { resolve } from "node:path";
import type { Command } from "commander";
import { print } from "@/lib/base/printable";
import { readSettings } from "@/lib/base/settings";
import { withLocalStore } from "./local-store";

export function addBackup(program: Command): void {
  program
    .command("backup <file>")
    .summary("Write the store to one verified file")
    .description("Write the store to one file and verify it. It works while a server is running")
    .action(async (file: string) => {
      const { backUp } = await import("@/lib/features/records/backups/back-up");
      const { size, root, savedSecret } = await withLocalStore((store) =>
        backUp(readSettings(), resolve(file), store.now()),
      );
      console.log(`Backed up and verified ${size} entries. Root: ${root}`);
      if (!savedSecret) return;
      const { secretPath } = await import("@/lib/ledger/secret-file");
      const path = secretPath(readSettings().dataFolder);
      console.error(`The store still holds its secret. The backup does not, so keep ${path} too, apart from it.`);
    });
  program
    .command("restore <file>")
    .summary("Fill an empty store from a backup")
    .description("Verify a backup and make it the store, which must be empty. The fleet starts halted")
    .option("--secret-file <file>", "the secret.key of the store that was backed up")
    .action(async (file: string, { secretFile }: { secretFile?: string }) => {
      const { restore } = await import("@/lib/features/records/backups/restore");
      const { size, root, lost } = await restore(resolve(file), readSettings(), secretFile);
      console.log(
        `Restored and verified ${size} entries. Root: ${root}\nThe fleet is halted, and every approval has expired.`,
      );
      if (!lost) return;
      const { describeLoss } = await import("@/lib/features/records/secret/reset");
      print(`The backup's secret was not given. ${describeLoss(lost)}`);
      print("If you have it, restore again into an empty store, with --secret-file or CHECKSIX_SECRET.");
    });
}
