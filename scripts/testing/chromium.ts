import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The headless shell first, since it builds none of a browser's own windows. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];

function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/** CHECKSIX_TEST_CHROMIUM, or the system's browser, or else the one that `playwright install` fetched. */
export const CHROMIUM = {
  executablePath: process.env.CHECKSIX_TEST_CHROMIUM ?? findChromium(),
  args: ["--disable-quic"],
};
