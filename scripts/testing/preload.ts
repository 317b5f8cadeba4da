import { fileURLToPath } from "node:url";

const OPTION = `--require ${JSON.stringify(fileURLToPath(new URL("short-lived.cjs", import.meta.url)))}`;

/** Has every Node.js process that starts from here on load short-lived.cjs. */
export function preloadInChildren(): void {
  const { NODE_OPTIONS = "" } = process.env;
  if (!NODE_OPTIONS.includes(OPTION)) process.env.NODE_OPTIONS = `${NODE_OPTIONS} ${OPTION}`;
}
