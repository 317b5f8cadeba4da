// Half a secret looks like no secret, and would be stored unmasked. So text is read before it is cut.
import { Passage } from "./passage";
import { maskSpans, type Span } from "./spans";

/** More than the longest secret that is built in, a private key. */
const REACH_CHARS = 25_000;
/** A policy's own patterns are not known here, so a cut also keeps words whole. */
const MAX_WORD_CHARS = 500;

function sensitiveNear(text: string, at: number): Span[] {
  const from = Math.max(0, at - REACH_CHARS);
  const { secrets, personalData } = new Passage("", text.slice(from, at + REACH_CHARS), {});
  return [...secrets, ...personalData].map(({ start, end }) => ({ start: from + start, end: from + end }));
}

const wordEnd = (text: string, at: number): number =>
  at + Math.max(0, `${text.slice(at, at + MAX_WORD_CHARS)} `.slice(0, MAX_WORD_CHARS).search(/\s/));

/** The first place from `at` on that is within no secret and no personal datum. */
function cutFrom(text: string, at: number): number {
  if (at >= text.length) return text.length;
  const cut = wordEnd(text, at);
  const crossing = sensitiveNear(text, cut).filter(({ start, end }) => start < cut && cut < end);
  return Math.max(cut, ...crossing.map(({ end }) => end));
}

/** At most `length` characters, with a secret that the cut goes through masked. */
export function beginningOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const crossing = sensitiveNear(text, length).filter(({ start, end }) => start < length && length < end);
  return maskSpans(text, crossing).slice(0, length);
}

/** Pieces of about `length` characters. Each repeats the end of the one before, so nothing short hides across a cut. */
export function piecesOf(text: string, length: number, overlap: number): string[] {
  const pieces: string[] = [];
  for (let start = 0, end = 0; end < text.length; start = end) {
    end = cutFrom(text, start + length);
    if (start === 0) {
      pieces.push(text.slice(0, end));
      continue;
    }
    // Mask secrets in the overlap here: without their start or their label, a later scan would not recognise them.
    const from = wordEnd(text, start - overlap);
    const told = sensitiveNear(text, start).filter((span) => span.end > from && span.end <= start);
    const spans = told.map((span) => ({ start: Math.max(0, span.start - from), end: span.end - from }));
    pieces.push(maskSpans(text.slice(from, end), spans));
  }
  return pieces;
}
