import { execFileSync } from "node:child_process";
import { TEST_POSTGRES } from "@/lib/testing/databases";
import { findPostgres, startPostgres } from "./postgres";

/** Builds what tests of real processes run, and provides PostgreSQL. */
export default async function setup(): Promise<(() => void) | undefined> {
  execFileSync(process.execPath, ["scripts/setup.mjs", "core"], { stdio: "inherit" });
  if (process.env[TEST_POSTGRES]) return undefined;
  const programs = findPostgres();
  if (!programs) {
    if (process.env.CI) throw new Error("PostgreSQL is not installed, and CI never skips its tests.");
    return () => console.warn(`Skipped the PostgreSQL tests: install PostgreSQL, or set ${TEST_POSTGRES}.`);
  }
  const postgres = await startPostgres(programs);
  process.env[TEST_POSTGRES] = postgres.url;
  return postgres.remove;
}
