// Reads JSON Lines, one document, or a long array, a record at a time, and carries on past a broken record.

import { readJson } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { MAX_RECORD_LENGTH } from "./read";

/** `line` is where the record begins. */
export type JsonRecord = { line: number } & ({ value: unknown; fault?: never } | { fault: string });

function parsed(text: string, line: number): JsonRecord {
  try {
    return { line, value: readJson(text) };
  } catch (error) {
    // The parser's message may go on to quote the text, which could hold a secret.
    return { line, fault: `is not valid JSON (${messageOf(error).replace(/, (?:\.\.\.)?".*/s, "")})` };
  }
}

/** A line that was cut short swallows the next one, which is given back here. */
function recordsIn(text: string, line: number): JsonRecord[] {
  const whole = parsed(text, line);
  if (!whole.fault) return [whole];
  const [first = "", ...others] = text.split("\n");
  if (first.trim().length === 1 || others.some((other) => /^\s+\S/.test(other))) return [whole];
  const rest = others.flatMap((other, index) => (other.trim() ? [parsed(other, line + index + 1)] : []));
  return [parsed(first, line), ...rest];
}

class Splitter {
  readonly records: JsonRecord[] = [];
  #line = 1;
  /** Of the record that is being read: where it began, and its text in earlier pieces. */
  #open: { line: number; text: string; firstItem: boolean } | undefined;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** The record is broken, and ends with its line. */
  #skipping = false;
  /** The last character that was not white space. */
  #last = "";
  /** Where the array began whose items are the records. */
  #listLine: number | undefined;

  constructor(private readonly isRecord: (item: unknown) => boolean) {}

  read(piece: string): void {
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece.charAt(at);
      if (character === "\n") {
        if (this.#inString || this.#skipping) this.#close(piece.slice(from, at));
        this.#line += 1;
      } else if (this.#inString) {
        if (character === '"' && !this.#escaped) this.#inString = false;
        this.#escaped = character === "\\" && !this.#escaped;
      } else if (character > " " && !this.#skipping) {
        const opens = character === "{" || character === "[";
        // JSON never has a value straight after a value, so the one before was cut short.
        const cutShort = opens && this.#open && this.#open.line < this.#line && !",:[".includes(this.#last);
        if (cutShort && (piece[at - 1] ?? this.#open?.text.at(-1)) === "\n") this.#close(piece.slice(from, at));
        this.#last = character;
        if (!this.#open) {
          from = at;
          this.#begin(character, opens);
        } else if (character === '"') this.#inString = true;
        else if (opens) this.#depth += 1;
        else if (character === "}" || character === "]") {
          this.#depth -= 1;
          if (this.#depth === 0) this.#close(piece.slice(from, at + 1));
          else if (this.#depth === 1 && this.#open.firstItem) this.#tryAsList(piece.slice(from, at + 1));
        }
      }
    }
    if (this.#open && this.#open.text.length <= MAX_RECORD_LENGTH) this.#open.text += piece.slice(from);
  }

  end(): void {
    if (this.#open) this.#close("");
    else if (this.#listLine) this.records.push({ line: this.#listLine, fault: "begins an array that is never closed" });
  }

  #begin(character: string, opens: boolean): void {
    if (character === "," || character === "\ufeff" || character === "\u00a0") return;
    if (character === "]" && this.#listLine) {
      this.#listLine = undefined;
      return;
    }
    this.#open = { line: this.#line, text: "", firstItem: character === "[" && !this.#listLine };
    this.#depth = 1;
    this.#skipping = !opens;
  }

  /** The first item tells whether an array holds records, or is one. */
  #tryAsList(tail: string): void {
    if (!this.#open) return;
    const { line, text } = this.#open;
    this.#open.firstItem = false;
    const item = (text + tail).slice(1);
    const linesBefore = item.slice(0, item.search(/\S/)).split("\n").length - 1;
    const record = parsed(item, line + linesBefore);
    if ("value" in record && !this.isRecord(record.value)) return;
    if (record.fault && linesBefore === 0) return;
    this.records.push(record);
    [this.#open, this.#listLine] = [undefined, line];
  }

  #close(tail: string): void {
    if (!this.#open) return;
    const { line, text } = this.#open;
    if (text.length > MAX_RECORD_LENGTH) this.records.push({ line, fault: `is over ${MAX_RECORD_LENGTH} characters` });
    else for (const record of recordsIn(text + tail, line)) this.records.push(record);
    [this.#open, this.#inString, this.#escaped, this.#skipping] = [undefined, false, false, false];
  }
}

/** An outermost array whose first item passes `isRecord` gives its items one by one. Any other is one record. */
export async function* jsonRecords(
  text: AsyncIterable<string> | Iterable<string>,
  isRecord: (item: unknown) => boolean = () => true,
): AsyncGenerator<JsonRecord> {
  const splitter = new Splitter(isRecord);
  for await (const piece of text) {
    splitter.read(piece);
    yield* splitter.records.splice(0);
  }
  splitter.end();
  yield* splitter.records;
}
