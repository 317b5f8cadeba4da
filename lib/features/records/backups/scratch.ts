import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@/lib/base/db/connect";
import { migrate } from "@/lib/base/db/migrate";
import type { Client, StoreLocation } from "@/lib/base/db/types";
import { codeOf, setupProblem } from "@/lib/base/problem";

/** Beside where the result belongs, so that it can be moved there whole. */
export async function inScratchFolder<Result>(
  parent: string,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  let folder: string;
  try {
    folder = mkdtempSync(join(parent, ".checksix-"));
  } catch (error) {
    throw setupProblem("folder_unwritable", `Cannot write to ${parent} (${codeOf(error)}).`);
  }
  return work(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

export async function withDatabase<Result>(
  location: StoreLocation,
  work: (db: Client) => Promise<Result>,
): Promise<Result> {
  await migrate(location);
  const db = await connect(location, "write");
  return work(db).finally(() => db.$disconnect());
}
