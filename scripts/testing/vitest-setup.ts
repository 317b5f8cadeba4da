import { execFileSync } from "node:child_process";
import { createTemplates, TEST_POSTGRES } from "@/lib/testing/databases";
import { FRAMEWORKS_PYTHON } from "@/lib/testing/python";
import { findPostgres, startPostgres } from "./postgres";
import { preloadInChildren } from "./preload";

const NO_FRAMEWORKS = "LangChain and OpenAI Agents for Python are not installed";

async function providePostgres(): Promise<(() => void) | undefined> {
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

/** Builds what tests of real processes run, and provides the databases. */
export default async function setup(): Promise<() => Promise<void>> {
  if (!FRAMEWORKS_PYTHON && process.env.CI) throw new Error(`${NO_FRAMEWORKS}, and CI never skips their tests.`);
  execFileSync(process.execPath, ["scripts/setup.mjs", "core"], { stdio: "inherit" });
  preloadInChildren();
  const removePostgres = await providePostgres();
  const removeTemplates = await createTemplates();
  return () => {
    if (!FRAMEWORKS_PYTHON)
      console.warn(`${NO_FRAMEWORKS}, so their tests were skipped. Run scripts/install-python.sh.`);
    return removeTemplates().finally(removePostgres);
  };
}
