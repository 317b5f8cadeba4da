import type { Command } from "commander";
import { isShared } from "@/lib/base/db/location";
import { print } from "@/lib/base/printable";
import { readSettings } from "@/lib/base/settings";
import { localActor, withLocalStore } from "./local-store";

async function rotate(): Promise<void> {
  const settings = readSettings();
  const { rotateSecret } = await import("@/lib/features/records/secret/rotate");
  const { secretPath } = await import("@/lib/ledger/secret-file");
  const scrubbed = await withLocalStore((store) => rotateSecret(store, localActor(), settings));
  print(
    `The store's secret is the new one, in ${settings.secret ? "CHECKSIX_SECRET" : secretPath(settings.dataFolder)}.`,
  );
  print("Everyone must sign in again, and calendar addresses have changed.");
  print("Earlier backups need the old secret. Make a new backup, and keep a copy of the new secret apart from it.");
  if (!scrubbed)
    print("A reader keeps old pages in the store's files. A running server clears them when it has finished.");
}

async function move(): Promise<void> {
  const { readSecretRecord } = await import("@/lib/ledger/shared-secret");
  if (!(await withLocalStore(({ db }) => readSecretRecord(db)))?.exposed)
    return print("The secret is not in the store.");
  return isShared(readSettings()) ? rotate() : moveSecretToFolder();
}

export async function moveSecretToFolder(): Promise<void> {
  const settings = readSettings();
  const { moveSecretOut } = await import("@/lib/ledger/store");
  const { secretPath } = await import("@/lib/ledger/secret-file");
  if (await withLocalStore((store) => moveSecretOut(store, settings)))
    print(`Moved the server's secret to ${secretPath(settings.dataFolder)}. Keep a copy, apart from backups.`);
}

async function reset({ yes = false }): Promise<void> {
  const { describeLoss, resetSecret } = await import("@/lib/features/records/secret/reset");
  const { clearOldPages } = await import("@/lib/base/db/old-pages");
  await withLocalStore(async (store) => {
    print(`The store has a new secret. ${describeLoss(await resetSecret(store, localActor(), readSettings(), yes))}`);
    await clearOldPages(store.db);
  });
}

export function addSecret(program: Command): void {
  const secret = program.command("secret").description("Make, move or change the server's secret");
  secret
    .command("new")
    .description("Print a secret for CHECKSIX_SECRET. It changes nothing")
    .action(async () => console.log((await import("@/lib/ledger/shared-secret")).newSecret()));
  secret
    .command("rotate")
    .summary("Change the secret while serving")
    .description(
      "Change the secret while serving. One in secret.key is replaced there. Otherwise, first restart every core with the new one in CHECKSIX_SECRET and the old in CHECKSIX_OLD_SECRET, and run this with the same",
    )
    .action(rotate);
  secret
    .command("move")
    .summary("Take the secret out of a store that holds it")
    .description(
      "Take the secret out of a store that holds it. On PostgreSQL, first restart every core with a new CHECKSIX_SECRET, and run this with the same",
    )
    .action(move);
  secret
    .command("reset")
    .description("Go on without a secret that is lost, and lose the credentials that it sealed")
    .option("--yes", "do it; without this, only say what would be lost")
    .action(reset);
}
