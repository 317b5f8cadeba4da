// The one way in for files that people give to a command. They are UTF-8, and the path `-` is standard input.
import { createReadStream } from "node:fs";
import { codeOf, messageOf, setupProblem } from "@/lib/base/problem";

export const STDIN = "-";
/** In bytes: of one line or record, or of a file that is read whole. */
export const MAX_RECORD_LENGTH = 128 * 1024 * 1024;
const MAX_PEEKED_BYTES = 16 * 1024 * 1024;
const NEWLINE = 0x0a;

const FILE_ERRORS: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder. Name the files in it",
  EACCES: "permission is denied",
};

export const NOT_UTF8 =
  'is not UTF-8 text. Save the file as UTF-8 (in Excel, "CSV UTF-8"), or convert it, as with `iconv -f UTF-16 -t UTF-8` or `gunzip`';

export interface Input {
  /** For messages. */
  name: string;
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>;
}

export const nameOfFile = (path: string): string => (path === STDIN ? "standard input" : path);

/** Every failure to read it is a `Problem`. */
export function openInput(path: string): Input {
  const name = nameOfFile(path);
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield* path === STDIN ? process.stdin : createReadStream(path);
    } catch (error) {
      const cause = FILE_ERRORS[codeOf(error) ?? ""] ?? messageOf(error);
      throw setupProblem("unreadable_file", `Cannot read ${name}: ${cause}.`, error);
    }
  }
  return { name, chunks: chunks() };
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** With no byte order mark. Nothing, if the bytes are not UTF-8. */
export function decode(bytes: Buffer): string | undefined {
  try {
    return utf8.decode(bytes);
  } catch {
    return undefined;
  }
}

/** A chunk, cut after each line end. */
export function* piecesOf(chunk: Buffer): Generator<{ bytes: Buffer; endsLine: boolean }> {
  for (let from = 0; from < chunk.length; ) {
    const end = chunk.indexOf(NEWLINE, from) + 1;
    yield { bytes: chunk.subarray(from, end || chunk.length), endsLine: end > 0 };
    from = end || chunk.length;
  }
}

const tooLong = (what: string, limit: number) =>
  setupProblem("file_too_large", `${what} is longer than ${limit} bytes.`);

/** Each line with its end. Lines are decoded apart, so that a damaged one need not cost the others. */
export async function* byteLines({ name, chunks }: Input): AsyncGenerator<Buffer> {
  let [number, length] = [1, 0];
  const pieces: Buffer[] = [];
  for await (const chunk of chunks) {
    for (const { bytes, endsLine } of piecesOf(chunk)) {
      // UTF-16 would pass for UTF-8 with a NUL beside each letter.
      if (number === 1 && bytes.includes(0)) throw setupProblem("not_text", `${name} ${NOT_UTF8}.`);
      length += bytes.length;
      if (length > MAX_RECORD_LENGTH) throw tooLong(`Line ${number} of ${name}`, MAX_RECORD_LENGTH);
      pieces.push(bytes);
      if (!endsLine) continue;
      yield Buffer.concat(pieces.splice(0));
      [number, length] = [number + 1, 0];
    }
  }
  yield Buffer.concat(pieces);
}

/** The first lines that are not blank, of which the last may be cut, and the input again from its start. */
export async function peek({ name, chunks }: Input, count: number): Promise<[lines: Buffer[], input: Input]> {
  const unread = (async function* () {
    yield* chunks;
  })();
  const seen: Buffer[] = [];
  async function* start() {
    for (let size = 0; size < MAX_PEEKED_BYTES; ) {
      const { done, value } = await unread.next();
      if (done) return;
      seen.push(value);
      size += value.length;
      yield value;
    }
  }
  async function* again() {
    yield* seen.splice(0);
    yield* unread;
  }
  const lines: Buffer[] = [];
  for await (const line of byteLines({ name, chunks: start() })) {
    if (decode(line)?.trim() !== "" && lines.push(line) === count) break;
  }
  return [lines, { name, chunks: again() }];
}

export interface Line {
  /** From 1, as an editor counts. */
  number: number;
  text: string;
}

/** Every line, without its end, which may be of any system. */
export async function* textLines(input: Input): AsyncGenerator<Line> {
  let number = 1;
  for await (const bytes of byteLines(input)) {
    const lines = decode(bytes)?.replace(/\r?\n$/, "");
    if (lines === undefined) throw setupProblem("not_text", `Line ${number} of ${input.name} ${NOT_UTF8}.`);
    for (const text of lines.split("\r")) yield { number: number++, text };
  }
}

/** The lines that are not blank. */
export async function* readLines(path: string): AsyncGenerator<string> {
  for await (const { text } of textLines(openInput(path))) if (text.trim() !== "") yield text;
}

/** With `\n` for every line end. */
export async function readText(path: string, maxLength = MAX_RECORD_LENGTH): Promise<string> {
  let whole = "";
  for await (const { number, text } of textLines(openInput(path))) {
    whole += number === 1 ? text : `\n${text}`;
    if (whole.length > maxLength) throw tooLong(nameOfFile(path), maxLength);
  }
  return whole;
}
