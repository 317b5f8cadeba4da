// Regular expressions that people write. RE2 runs each in time linear in the text.
import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import type { Span } from "./spans";

const MAX_CACHED_PATTERNS = 2000;
const compiled = new LRUCache<string, RE2JS>({
  max: MAX_CACHED_PATTERNS,
  memoMethod: (source) => RE2JS.compile(RE2JS.translateRegExp(source)),
});

export const compilePattern = (source: string): RE2JS => compiled.memo(source);

export function patternFault(source: string): string | undefined {
  try {
    return compilePattern(source).test("") ? "matches the empty text, and so every text" : undefined;
  } catch (error) {
    return `is not an RE2 pattern, which has no look-around or back-references (${(error as Error).message})`;
  }
}

/** Each search may read to the end of the text, so a bound on their number is what keeps the whole linear. */
const MAX_SEARCHES = 100;

/** Where the patterns match. Past the bound, the rest of the text counts as one match, so that nothing escapes a mask. */
export function findPatterns(sources: readonly string[] | undefined, text: string): Span[] {
  const spans: Span[] = [];
  for (const pattern of sources?.map(compilePattern) ?? []) {
    // A test is much faster than a search, and most texts hold no match.
    if (!pattern.test(text)) continue;
    const matcher = pattern.matcher(text);
    for (let searches = 1; matcher.find(); searches++) {
      const end = searches > MAX_SEARCHES ? text.length : matcher.end();
      if (end > matcher.start()) spans.push({ start: matcher.start(), end });
      if (searches > MAX_SEARCHES) break;
    }
  }
  return spans;
}
