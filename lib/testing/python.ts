import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
const python = join(cache, "checksix-python", "bin", "python");

/** A Python that has LangChain and OpenAI Agents. scripts/install-python.sh makes it. */
export const FRAMEWORKS_PYTHON = process.env.CHECKSIX_TEST_PYTHON || (existsSync(python) ? python : undefined);
