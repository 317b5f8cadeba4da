import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { codeOf, setupProblem } from "@/lib/common/problem";
import { exportLedger, verifyExport } from "@/lib/ledger/export";
import { LedgerFault } from "@/lib/ledger/verify";
import { verifyStore } from "@/lib/ledger/verify-store";
import { EXIT } from "./exit";
import { withLocalStore } from "./local-store";

async function verifyFile(path: string) {
  const file = await open(path).catch((error) => {
    throw setupProblem("unreadable_file", `Cannot read ${path} (${codeOf(error)}).`);
  });
  return verifyExport(file.readLines());
}

async function verify(file: string | undefined): Promise<void> {
  try {
    const { size, root } = await (file === undefined ? withLocalStore(({ db }) => verifyStore(db)) : verifyFile(file));
    console.log(`Verified ${size} entries. Root: ${root}`);
  } catch (error) {
    if (!(error instanceof LedgerFault)) throw error;
    console.log(`Verification failed. ${error.message}`);
    process.exitCode = EXIT.failed;
  }
}

export function addLedger(program: Command): void {
  const ledger = program.command("ledger").description("Export or verify the ledger");
  ledger
    .command("export")
    .description("Write every entry, with its stored content, to stdout as JSON Lines")
    .action(() => withLocalStore(({ db }) => pipeline(exportLedger(db), process.stdout, { end: false })));
  ledger.command("verify [file]").description("Verify the store, or an export with no store").action(verify);
}
