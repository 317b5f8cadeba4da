// Reads JSON Lines, or JSON of any layout, a record at a time. Nothing is repaired.
import { getManyValues, none } from "stream-chain/defs.js";
import { Assembler } from "stream-json/core/assembler.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";
import { exactNumber, readJson } from "@/lib/base/json";
import { codeOf, isProblem, messageOf } from "@/lib/base/problem";
import { byteLines, decode, type Input, MAX_RECORD_LENGTH, NOT_UTF8, peek, piecesOf } from "./read";

/** `line` is where the record begins. */
type JsonRecord = { line: number } & ({ value: unknown; fault?: never } | { fault: string });

type IsRecord = (item: unknown) => boolean;

/** A line that was cut short may take the next for one of its values, but never the two that follow. */
const LINES_THAT_TELL = 3;
/** Tokens take many times the memory of their text. */
const PIECE_LENGTH = 64 * 1024;

const holdsRecords = (first: unknown, isRecord: IsRecord): boolean =>
  typeof first === "object" && first !== null && isRecord(first);

function parsed(text: string | undefined, line: number): JsonRecord {
  if (text === undefined) return { line, fault: NOT_UTF8 };
  try {
    return { line, value: readJson(text) };
  } catch (error) {
    // The parser's message may go on to quote the text, which could hold a secret.
    const cause = messageOf(error).replace(/, (?:\.\.\.)?".*/s, "");
    return { line, fault: `is not valid JSON (${cause}). Correct it, or remove it` };
  }
}

/** A bad line costs only itself. */
async function* lineRecords(input: Input, isRecord: IsRecord): AsyncGenerator<JsonRecord> {
  let [line, afterFault] = [0, false];
  for await (const bytes of byteLines(input)) {
    line += 1;
    const text = decode(bytes);
    if (text?.trim() === "") continue;
    const record = parsed(text?.trim(), line);
    // One fault is enough for a value that is indented over many lines.
    if (record.fault && afterFault && /^[\s\]}]/.test(text ?? "")) continue;
    afterFault = record.fault !== undefined;
    const items = "value" in record && Array.isArray(record.value) ? record.value : [];
    if (holdsRecords(items[0], isRecord)) for (const value of items) yield { line, value };
    else yield record;
  }
}

/** Takes text piece by piece, then `none`. It throws at the first fault. */
function tokenizer(): (text: string | typeof none) => Token[] {
  const parse = jsonParser({ streamValues: false, jsonStreaming: true, maxPackedLength: MAX_RECORD_LENGTH });
  return (text) => {
    const tokens = parse(text as string);
    return tokens === none ? [] : getManyValues(tokens);
  };
}

function causeOf(error: unknown): string {
  if (codeOf(error) === "ERR_ENCODING_INVALID_ENCODED_DATA") return NOT_UTF8;
  const cause = messageOf(error).replace("Parser cannot parse input: ", "");
  return error instanceof RangeError ? `cannot be read (${cause})` : `is not valid JSON (${cause}). Correct it`;
}

/** Past a fault nothing tells where the next record begins, so reading stops there. */
async function* documentRecords({ chunks }: Input, isRecord: IsRecord): AsyncGenerator<JsonRecord> {
  const [utf8, tokensIn, assembler] = [new TextDecoder("utf-8", { fatal: true }), tokenizer(), new Assembler()];
  /** The line on which the latest value began, at each depth. */
  const starts: number[] = [];
  let [line, length, inList] = [1, 0, false];

  function* recordsIn(text: string | typeof none): Generator<JsonRecord> {
    for (const token of tokensIn(text)) {
      starts[assembler.depth] = line;
      // Its own reading of a number would round. It keeps any value that it is given as a string.
      if (token.name === "numberValue") assembler.stringValue(exactNumber(token.value) as never);
      else assembler.consume(token);
      const { current, depth, done } = assembler;
      const items = depth === 1 && Array.isArray(current) ? current : [];
      inList ||= items.length === 1 && holdsRecords(items[0], isRecord);
      if (inList ? items.length > 0 : done) {
        yield { line: starts[depth] ?? line, value: inList ? items.pop() : current };
        length = 0;
      }
      if (done) inList = false;
    }
  }

  try {
    for await (const chunk of chunks) {
      for (const { bytes, endsLine } of piecesOf(chunk)) {
        length += bytes.length;
        if (length > MAX_RECORD_LENGTH) throw new RangeError(`a record has over ${MAX_RECORD_LENGTH} bytes`);
        for (const record of recordsIn(utf8.decode(bytes, { stream: true }))) yield record;
        if (endsLine) line += 1;
      }
    }
    if (assembler.done) yield* recordsIn(none);
    else
      yield { line: starts[0] ?? line, fault: "begins JSON that is never closed. If it was cut short, save it again" };
  } catch (error) {
    if (isProblem(error)) throw error;
    yield { line, fault: `${causeOf(error)}. The rest of the file was not read` };
  }
}

/** Whether the first value goes on past the first line. Where it does not, both ways read a valid file alike. */
function runsOn(lines: Buffer[]): boolean {
  const [first] = lines;
  if (!first || !parsed(decode(first), 1).fault) return false;
  try {
    const [text, tokensIn] = [lines.join("").trimStart(), tokenizer()];
    for (let at = 0; at < text.length; at += PIECE_LENGTH) tokensIn(text.slice(at, at + PIECE_LENGTH));
    return true;
  } catch {
    return false;
  }
}

/** An outermost array whose first item passes `isRecord` gives its items one by one. Any other is one record. */
export async function* jsonRecords(given: Input, isRecord: IsRecord = () => true): AsyncGenerator<JsonRecord> {
  const [lines, input] = await peek(given, LINES_THAT_TELL);
  yield* (runsOn(lines) ? documentRecords : lineRecords)(input, isRecord);
}
