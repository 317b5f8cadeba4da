// The one way in for files that people give to a command. The path `-` is standard input.
import { createReadStream } from "node:fs";
import { codeOf, messageOf, setupProblem } from "@/lib/base/problem";
import { decodeText } from "./decode";

export const STDIN = "-";
/** In characters: of one line or record, or of a file that is read whole. */
export const MAX_RECORD_LENGTH = 128 * 1024 * 1024;

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder. Name the files in it",
  EACCES: "permission is denied",
};

export const nameOfFile = (path: string): string => (path === STDIN ? "standard input" : path);

async function* bytesOf(path: string): AsyncGenerator<Uint8Array> {
  try {
    yield* path === STDIN ? process.stdin : createReadStream(path);
  } catch (error) {
    const cause = CAUSES[codeOf(error) ?? ""] ?? messageOf(error);
    throw setupProblem("unreadable_file", `Cannot read ${nameOfFile(path)}: ${cause}.`, error);
  }
}

/** The text in pieces, with no byte order mark and only `\n` line ends. Every failure is a `Problem`. */
export const streamText = (path: string): AsyncGenerator<string> => decodeText(bytesOf(path), nameOfFile(path));

const tooLong = (what: string, limit: number) =>
  setupProblem("file_too_large", `${what} is longer than ${limit} characters.`);

export async function readText(path: string, maxLength = MAX_RECORD_LENGTH): Promise<string> {
  let text = "";
  for await (const piece of streamText(path)) {
    text += piece;
    if (text.length > maxLength) throw tooLong(nameOfFile(path), maxLength);
  }
  return text;
}

export interface Line {
  /** From 1, as an editor counts. */
  number: number;
  text: string;
}

/** The lines that are not blank. */
export async function* readLines(path: string): AsyncGenerator<Line> {
  let [number, text] = [1, ""];
  for await (const piece of streamText(path)) {
    const [first = "", ...others] = piece.split("\n");
    text += first;
    if (text.length > MAX_RECORD_LENGTH) throw tooLong(`Line ${number} of ${nameOfFile(path)}`, MAX_RECORD_LENGTH);
    for (const next of others) {
      if (text.trim() !== "") yield { number, text };
      [number, text] = [number + 1, next];
    }
  }
  if (text.trim() !== "") yield { number, text };
}
