// Claude Code puts a file that a prompt names with `@` before the model with no tool event, so the shim reads it too.
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { codeOf } from "@/lib/base/problem";

/** Claude Code gives the model far less of one file. */
const MAX_FILE_CHARS = 500_000;
const MENTION = /(?:^|[\s。、？！])@(?:"([^"]+)"|(\S+))/g;
const LINES = /^([^#]+)(?:#L(\d+))?/;

/** From the first line that is asked for. */
async function textFrom(path: string, firstLine: number): Promise<string> {
  let [text, line, decoder] = ["", 1, undefined as TextDecoder | undefined];
  for await (const bytes of createReadStream(path) as AsyncIterable<Buffer>) {
    decoder ??= new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8");
    for (const piece of decoder.decode(bytes, { stream: true }).split(/(?<=\n)/)) {
      if (line >= firstLine) text += piece;
      if (piece.endsWith("\n")) line += 1;
    }
    if (text.length >= MAX_FILE_CHARS) break;
  }
  return text.slice(0, MAX_FILE_CHARS);
}

export async function contentOf(path: string, firstLine = 1): Promise<string> {
  try {
    const entry = await stat(path);
    if (entry.isDirectory()) return (await readdir(path)).join("\n").slice(0, MAX_FILE_CHARS);
    return entry.isFile() && !/\.(?:png|jpe?g|gif|webp|pdf)$/i.test(path) ? await textFrom(path, firstLine) : "";
  } catch (error) {
    // Most words after an `@` name no file, and one that cannot be read here cannot be read by Claude Code.
    if (/^E(?:NOENT|NOTDIR|ACCES|PERM|NAMETOOLONG|LOOP|RR_INVALID_ARG_VALUE)$/.test(codeOf(error) ?? "")) return "";
    throw error;
  }
}

export async function mentionedFiles(prompt: string, cwd: string): Promise<{ path: string; text: string }[]> {
  // Punctuation after a name may be part of it, or of the sentence.
  const names = [...prompt.matchAll(MENTION)].flatMap(([, quoted, bare = ""]) => [
    quoted ?? bare,
    quoted ?? /^.*\w/.exec(bare)?.[0] ?? bare,
  ]);
  const files = new Map<string, { path: string; text: string }>();
  for (const name of new Set(names)) {
    const [, path = name, firstLine = 1] = LINES.exec(name) ?? [];
    const text = await contentOf(resolve(cwd, path.replace(/^~(?=$|[/\\])/, homedir)), Number(firstLine));
    if (text) files.set(`${firstLine} ${resolve(cwd, path)}`, { path, text });
  }
  return [...files.values()];
}
