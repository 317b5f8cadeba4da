import { isEnding } from "./replies";

export const HOOK_PATH = "/v1/hooks/claude-code";
/** Carries the labels of the session's machine, as a query string. */
export const LABELS_HEADER = "x-checksix-labels";

/** Each deadline lies inside the next, so that it is never Claude Code that gives up: it would let the action run. */
export const HOOK_HOLD_WAIT_MS = 20_000;
export const SHIM_DEADLINE_MS = 25_000;
const HOOK_TIMEOUT_SECONDS = 30;

const EVENTS = [
  "UserPromptSubmit",
  "UserPromptExpansion",
  "PreToolUse",
  "PreSkillShellCommand",
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "PreCompact",
  "Stop",
  "SessionEnd",
];

interface HookSettingsOptions {
  url: string;
  /** Without it, Claude Code must be started with CHECKSIX_KEY set. */
  key?: string;
  /** The words that start the shim. */
  shim: string[];
}

export const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** What goes in Claude Code's settings file. */
export function hookSettings(options: HookSettingsOptions) {
  const shim = [...options.shim, "--url", options.url].map(shellWord).join(" ");
  const timeout = HOOK_TIMEOUT_SECONDS;
  // Only status 2 blocks, and a shim that is missing or cannot start ends with another.
  const blocking = { type: "command", command: `${shim} || exit 2`, timeout, onFailure: "block" };
  const telling = { type: "command", command: `${shim} || exit 1`, timeout };
  const entryFor = (event: string) => ({
    ...(event.includes("ToolUse") && { matcher: "*" }),
    hooks: [isEnding(event) ? telling : blocking],
  });
  return {
    ...(options.key !== undefined && { env: { CHECKSIX_KEY: options.key } }),
    hooks: Object.fromEntries(EVENTS.map((event) => [event, [entryFor(event)]])),
  };
}
