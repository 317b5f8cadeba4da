export type Span = { start: number; end: number };

/** `matchAll` without its copy of the pattern, which costs more than scanning a short text. */
export function eachMatch(pattern: RegExp, text: string, visit: (match: RegExpExecArray) => void): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) visit(match);
}

/** Tries a sticky pattern at one position, or a global one from there on. */
export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

export const spanOf = ({ index, 0: text }: RegExpExecArray): Span => ({ start: index, end: index + text.length });

export const textBefore = (text: string, position: number, length: number): string =>
  text.slice(Math.max(0, position - length), position);

export const inOrder = <Found extends Span>(spans: Found[]): Found[] => spans.sort((a, b) => a.start - b.start);

/** The mask is as long as what it hides, so that other spans still point at the right place. */
export function maskSpans(text: string, spans: readonly Span[]): string {
  let [masked, done] = ["", 0];
  for (const { start, end } of inOrder([...spans])) {
    if (end <= done) continue;
    masked += text.slice(done, start) + "*".repeat(end - Math.max(start, done));
    done = end;
  }
  return masked + text.slice(done);
}

/** The index of the last of some rising numbers that is at most `value`, or -1. */
export function lastAtMost(rising: readonly number[], value: number): number {
  let [low, high] = [0, rising.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((rising[middle] ?? 0) <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** In order, without those that lie within another. */
export function outermost<Found extends Span>(spans: Found[]): Found[] {
  let covered = 0;
  return inOrder(spans).filter(({ end }) => {
    const isNew = end > covered;
    covered = Math.max(covered, end);
    return isNew;
  });
}
