import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { readSettings } from "@/lib/base/settings";
import { collect } from "./arguments";
import type { EraseFlags } from "./ledger-erase";
import type { VerifyFlags } from "./ledger-verify";
import { withLocalStore } from "./local-store";

export function addLedger(program: Command): void {
  const ledger = program.command("ledger").description("Export, sign or verify the ledger, or erase a run from it");
  ledger
    .command("export")
    .description("Write every entry, with its stored content, to stdout as JSON Lines")
    .option("--from <time>", "only a period that begins then, such as 2026-01-01T00:00:00Z")
    .option("--to <time>", "only a period that ends then")
    .action(async (flags: object) => {
      const { parse } = await import("@/lib/base/parse");
      const { downloadLedger } = await import("@/lib/features/records/download");
      const period = parse((await import("@/lib/features/records/search")).ledgerFilterSchema, flags);
      await withLocalStore(async ({ db }) =>
        pipeline(await downloadLedger(db, readSettings(), "jsonl", period), process.stdout, { end: false }),
      );
    });
  ledger
    .command("verify [file]")
    .description("Verify the store; or, with no store, an export, a report, or the evidence of a halt or a drill")
    .option(
      "--checkpoint <file>",
      "a checkpoint kept elsewhere, from which the ledger must have grown; repeatable",
      collect,
    )
    .option("--key <key>", "the verifier key that must have signed the checkpoints")
    .action(async (file: string | undefined, flags: VerifyFlags) =>
      (await import("./ledger-verify")).verify(file, flags),
    );
  ledger
    .command("erase <run>")
    .description("Erase the content of a run and its children, for good, and say what stays. Needs an admin's token")
    .requiredOption("--agent <name>", "whose run it is (required)")
    .requiredOption("--reason <text>", "why, for the ledger, which keeps it (required)")
    .option("--conversation", "also the other turns of its conversation in the model proxy")
    .action(async (run: string, flags: EraseFlags) => (await import("./ledger-erase")).erase(run, flags));
  ledger
    .command("checkpoint")
    .description("Print a signed checkpoint of the store, to keep somewhere else")
    .action(async () => {
      const { signHead } = await import("@/lib/features/records/sign-head");
      process.stdout.write((await withLocalStore(({ db }) => signHead(db, readSettings()))).checkpoint);
    });
  ledger
    .command("key")
    .description("Print the public key that verifies this server's checkpoints")
    .action(async () => {
      const { findOrCreateSigner } = await import("@/lib/features/records/signing-key");
      console.log((await withLocalStore(async () => findOrCreateSigner(readSettings()))).verifierKey);
    });
  ledger
    .command("new-key")
    .description("Print a new private key, for several cores to share as CHECKSIX_SIGNING_KEY")
    .action(async () => {
      const { newSigningKey } = await import("@/lib/ledger/signed-note");
      const { newLedgerName } = await import("@/lib/features/records/signing-key");
      console.log(newSigningKey(newLedgerName()));
    });
  ledger
    .command("recount")
    .description("Rebuild the counts behind every chart from the ledger. Stop the server first")
    .action(async () => {
      const { discardRollups } = await import("@/lib/features/rollups/roll-up");
      const { rollUp } = await import("@/lib/pipeline/roll-up");
      const entries = await withLocalStore((store) => discardRollups(store).then(() => rollUp(store)));
      console.log(`Counted ${entries} entries.`);
    });
}
