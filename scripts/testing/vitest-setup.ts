import { execFileSync } from "node:child_process";
import { createTemplates } from "@/lib/testing/databases";
import { FRAMEWORKS_PYTHON } from "@/lib/testing/python";
import { providePostgres } from "./postgres";
import { preloadInChildren } from "./preload";

const NO_FRAMEWORKS = "LangChain and OpenAI Agents for Python are not installed";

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
