import type { Command } from "commander";
import { isKnownAbsent, isShared } from "@/lib/base/db/location";
import { setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { moveSecretToFolder } from "./secret";

async function migrateSchema(): Promise<void> {
  const { migrate } = await import("@/lib/base/db/migrate");
  const settings = readSettings();
  const applied = await migrate(settings);
  console.log(applied.length === 0 ? "The store is up to date." : `Applied ${applied.join(", ")}.`);
  if (!isShared(settings)) await moveSecretToFolder();
}

async function migrateStore(): Promise<void> {
  const settings = readSettings();
  const { dataFolder } = settings;
  if (!isShared(settings))
    throw setupProblem("no_database", "Set CHECKSIX_DATABASE_URL to the empty PostgreSQL database to move to.");
  if (isKnownAbsent({ dataFolder }))
    throw setupProblem("no_store", `There is no SQLite store in ${dataFolder}. Set CHECKSIX_DATA.`);
  const { moveStore } = await import("@/lib/features/records/backups/move-store");
  const { size, root } = await moveStore(settings);
  console.log(
    `Moved and verified ${size} entries. Root: ${root}\nServe with CHECKSIX_DATABASE_URL and CHECKSIX_SECRET from now on. The SQLite file stays, but no longer opens.`,
  );
}

export function addMigrate(program: Command): void {
  program
    .command("migrate")
    .summary("Bring the store up to date")
    .description("Create the store or bring it up to date, without serving")
    .action(migrateSchema);
  program
    .command("migrate-store")
    .summary("Move from SQLite to PostgreSQL")
    .description("Move the SQLite store in CHECKSIX_DATA to the database at CHECKSIX_DATABASE_URL")
    .action(migrateStore);
}
