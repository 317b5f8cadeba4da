// A skill or command that is typed as `/name` goes to the model with no event that shows it, so the shim reads it too.
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { contentOf, mentionedFiles } from "./mentioned-files";

const TYPED = /(?:^|\s)\/([^\s/\\.][^\s/\\]*)/g;
const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};
/** Their text is Claude Code's own. */
const OWN_SOURCES = ["builtin", "bundled"];

const andParents = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...andParents(dirname(folder))];

/** Where skills are kept, under Claude Code's name for each place. */
const foldersFor = (cwd: string): [source: string, folder: string][] => [
  ["policySettings", join(MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code", ".claude")],
  ["userSettings", process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude")],
  ...[process.env.CLAUDE_PROJECT_DIR ?? cwd, cwd]
    .flatMap((folder) => andParents(resolve(folder)))
    .map((folder): [string, string] => ["projectSettings", join(folder, ".claude")]),
];

/** Every file that a name in the prompt may stand for, since which of them wins is Claude Code's to say. */
async function typedSkills(prompt: string, cwd: string) {
  const names = prompt.trimStart().startsWith("/") ? [...prompt.matchAll(TYPED)].map(([, name = ""]) => name) : [];
  const found: { name: string; source: string; path: string; text: string }[] = [];
  for (const name of new Set(names)) {
    for (const [source, folder] of foldersFor(cwd)) {
      const parts = name.split(":");
      for (const path of [join(folder, "skills", ...parts, "SKILL.md"), `${join(folder, "commands", ...parts)}.md`]) {
        const text = await contentOf(path);
        if (text) found.push({ name, source, path, text });
      }
    }
  }
  return found;
}

/** The skills that a prompt names, and the files that it or they name with `@`. */
export async function filesOfPrompt(prompt: string, cwd: string): Promise<{ path: string; text: string }[]> {
  const skills = new Map((await typedSkills(prompt, cwd)).map(({ path, text }) => [path, text]));
  const texts = [...skills].map(([path, text]) => text.replaceAll(/\$\{CLAUDE_SKILL_DIR\}/g, () => dirname(path)));
  // `@$ARGUMENTS` and `@$1` name the files that the user gave.
  const given = texts.some((text) => /@"?\$/.test(text)) ? prompt.replaceAll(/\s+(?=\S)/g, " @") : "";
  const named = await mentionedFiles([prompt, given, ...texts].join("\n"), cwd);
  return [...[...skills].map(([path, text]) => ({ path, text })), ...named];
}

/** Whether `filesOfPrompt` has the command that Claude Code is expanding. It lacks a plugin's and an MCP server's. */
export async function wasRead(prompt: string, cwd: string, command: { name?: string; source?: string }) {
  if (OWN_SOURCES.includes(command.source ?? "")) return true;
  return (await typedSkills(prompt, cwd)).some(
    ({ name, source }) => name === command.name && source === command.source,
  );
}
