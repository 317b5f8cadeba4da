// Fingerprints of text that survive quoting: only letters and digits count, whatever their case.
import type { Json } from "@/lib/base/json";

/** In letters and digits: about ten words. Anything shorter could be a common phrase. */
export const WINDOW = 48;
const MIN_STRIDE = 12;
export const MAX_PRINTS_PER_OUTPUT = 48;
/** Of a long output, only stretches of this many characters are read, one for each print. */
const SAMPLE_LENGTH = 400;
/** A window with fewer different characters is padding or a ruler. */
const MIN_VARIETY = 8;
const BASE = 0x01000193;
const SECOND_BASE = 0x5bd1e995;
/** Bits of a second hash that widen a print to 44. */
const EXTRA_BITS = 12;
const EXTRA_RANGE = 2 ** EXTRA_BITS;
/** What the oldest character of a window has been multiplied by when it leaves. */
const LEAVING = Array.from({ length: WINDOW }).reduce<number>((power) => Math.imul(power, BASE), 1);

const BACKSLASH = 92;
/** The letters of `\n`, `\r` and `\t`, which quoting as JSON adds. */
const ESCAPED = [110, 114, 116];

function counts(code: number): boolean {
  if (code < 0xc0) return (code >= 97 && code <= 122) || (code >= 48 && code <= 57);
  const isPunctuation = (code >= 0x2000 && code < 0x2c00) || (code >= 0x3000 && code < 0x3040);
  return !isPunctuation && code >> 8 !== 0xfe;
}

const COUNTS = new Uint8Array(2 ** 16).map((_, code) => Number(counts(code)));

function stringsIn(value: Json | undefined, minLength: number): string {
  if (typeof value === "string") return value.length >= minLength ? value : "";
  if (typeof value !== "object" || value === null) return "";
  let text = "";
  for (const item of Object.values(value)) text += stringsIn(item, minLength);
  return text;
}

function lettersOf(given: string): Uint16Array {
  const text = given.toLowerCase();
  const letters = new Uint16Array(text.length);
  let length = 0;
  let previous = 0;
  for (let at = 0; at < letters.length; at++) {
    const code = text.charCodeAt(at);
    letters[length] = code;
    if (previous !== BACKSLASH || !ESCAPED.includes(code)) length += COUNTS[code] ?? 0;
    previous = code;
  }
  return letters.subarray(0, length);
}

function printAt(letters: Uint16Array, start: number): number {
  let first = 0;
  let second = 0;
  for (let at = start; at < start + WINDOW; at++) {
    const code = letters[at] ?? 0;
    first = Math.imul(first + code, BASE);
    second = Math.imul(second + code, SECOND_BASE);
  }
  return (first >>> 0) * EXTRA_RANGE + (second >>> (32 - EXTRA_BITS));
}

function isVaried(letters: Uint16Array, start: number): boolean {
  const seen: number[] = [];
  for (let at = start; at < start + WINDOW && seen.length < MIN_VARIETY; at++) {
    const code = letters[at] ?? 0;
    if (!seen.includes(code)) seen.push(code);
  }
  return seen.length >= MIN_VARIETY;
}

function addPrint(prints: number[], letters: Uint16Array, start: number): void {
  if (start < 0 || start + WINDOW > letters.length || !isVaried(letters, start)) return;
  const print = printAt(letters, start);
  if (!prints.includes(print)) prints.push(print);
}

/** Evenly spaced windows of an output, from its first to its last. */
export function printsOf(output: Json | undefined): number[] {
  const text = stringsIn(output, WINDOW);
  const prints: number[] = [];
  if (text.length > MAX_PRINTS_PER_OUTPUT * SAMPLE_LENGTH) {
    for (let index = 0; index < MAX_PRINTS_PER_OUTPUT; index++) {
      const start = Math.round((index * (text.length - SAMPLE_LENGTH)) / (MAX_PRINTS_PER_OUTPUT - 1));
      // A sample may begin within an escape, so its first letter is passed over.
      addPrint(prints, lettersOf(text.slice(start, start + SAMPLE_LENGTH)), 1);
    }
    return prints;
  }
  const letters = lettersOf(text);
  const last = letters.length - WINDOW;
  const gaps = Math.min(MAX_PRINTS_PER_OUTPUT - 1, Math.ceil(last / MIN_STRIDE));
  for (let index = 0; index <= gaps; index++) addPrint(prints, letters, index && Math.round((index * last) / gaps));
  return prints;
}

/** The part of a print that can be rolled along a text. */
export const roughHashOf = (print: number): number => (print / EXTRA_RANGE) | 0;

/** Content as it is searched for prints. */
export const lettersIn = (content: Json): Uint16Array => lettersOf(stringsIn(content, 0));

/** The prints of a text's windows, among those whose rough hash passes `mayBeKnown`, with where each first begins. */
export function candidatesIn(letters: Uint16Array, mayBeKnown: (roughHash: number) => boolean): Map<number, number> {
  const candidates = new Map<number, number>();
  let rolled = 0;
  for (let at = 0; at < letters.length; at++) {
    const leaving = at < WINDOW ? 0 : Math.imul(letters[at - WINDOW] ?? 0, LEAVING);
    rolled = Math.imul(rolled - leaving + (letters[at] ?? 0), BASE);
    const start = at + 1 - WINDOW;
    if (start < 0 || !mayBeKnown(rolled)) continue;
    const print = printAt(letters, start);
    if (!candidates.has(print)) candidates.set(print, start);
  }
  return candidates;
}
