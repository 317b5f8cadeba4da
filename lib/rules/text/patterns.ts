// Regular expressions that people write. RE2 runs each in time linear in the text.
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";

export type Span = { start: number; end: number };

const MAX_CACHED_PATTERNS = 2000;
const compiled = new LRUCache<string, RE2JS>({
  max: MAX_CACHED_PATTERNS,
  memoMethod: (source) => RE2JS.compile(RE2JS.translateRegExp(source)),
});

export const compilePattern = (source: string): RE2JS => compiled.memo(source);

export function patternFault(source: string): string | undefined {
  try {
    compilePattern(source);
    return undefined;
  } catch (error) {
    return `is not an RE2 pattern, which has no look-around or back-references (${(error as Error).message})`;
  }
}

/** Where a pattern matches, up to `limit` times. Empty matches do not count. */
export function spansOfPattern(source: string, text: string, limit: number): Span[] {
  const matcher = compilePattern(source).matcher(text);
  const spans: Span[] = [];
  while (spans.length < limit && matcher.find()) {
    if (matcher.end() > matcher.start()) spans.push({ start: matcher.start(), end: matcher.end() });
  }
  return spans;
}
