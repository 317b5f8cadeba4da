/** `*` stands for any run of characters. No regular expression, so no pattern can be slow. */
export function matchesGlob(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return pattern === text;
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop() ?? "";
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** What a name must begin and end with. Comparing these first spares most of the work between two long lists. */
function endsOf(glob: string) {
  return { glob, start: glob.slice(0, glob.indexOf("*")), end: glob.slice(glob.lastIndexOf("*") + 1) };
}

const globsIn = (names: string[]) => names.filter((name) => name.includes("*")).map(endsOf);

/** Whether a list has a name, or a glob for it. */
export function coveredBy(names: string[]): (name: string) => boolean {
  const [exact, globs] = [new Set(names), globsIn(names)];
  return (name) =>
    exact.has(name) ||
    globs.some(({ glob, start, end }) => name.startsWith(start) && name.endsWith(end) && matchesGlob(glob, name));
}

const literalLength = (pattern: string): number => pattern.replaceAll("*", "").length;

const MAX_MATCHES_KEPT = 1000;

/** For each list: its globs, the most specific first, and the one that each name has matched. A list never changes. */
const globIndexes = new WeakMap<object, { globs: string[]; matched: Map<string, string | undefined> }>();

function bestGlob(list: object, name: string): string | undefined {
  const index = globIndexes.get(list) ?? {
    globs: Object.keys(list)
      .filter((pattern) => pattern.includes("*"))
      .sort((a, b) => literalLength(b) - literalLength(a) || (a < b ? -1 : 1)),
    matched: new Map(),
  };
  globIndexes.set(list, index);
  const { globs, matched } = index;
  if (globs.length === 0 || matched.has(name)) return matched.get(name);
  if (matched.size >= MAX_MATCHES_KEPT) matched.clear();
  const best = globs.find((pattern) => matchesGlob(pattern, name));
  matched.set(name, best);
  return best;
}

/** The entry that governs a tool or a model: its own name, or else the most specific glob. */
export function entryFor<Entry>(tools: Record<string, Entry> | undefined, tool: string): Entry | undefined {
  if (!tools) return undefined;
  if (Object.hasOwn(tools, tool)) return tools[tool];
  const best = bestGlob(tools, tool);
  return best === undefined ? undefined : tools[best];
}

/** Overlaps only show people what two lists share, and where they conflict. No step is judged by one. */
const MAX_GLOBS_OVERLAPPED = 100;

function overlap(one: string, other: string): string[] {
  const [parts, otherParts] = [one.split("*"), other.split("*")];
  const longer = (at: number) => [parts.at(at) ?? "", otherParts.at(at) ?? ""].sort((a, b) => b.length - a.length)[0];
  const both = [longer(0), ...parts.slice(1, -1), ...otherParts.slice(1, -1), longer(-1)].join("*");
  const isPartial = !matchesGlob(one, other) && !matchesGlob(other, one);
  return isPartial && matchesGlob(one, both) && matchesGlob(other, both) ? [both] : [];
}

/** Globs for what two lists share where neither's glob covers the other's: `pay_*` and `*_out` give `pay_*_out`. */
export function overlapsOf(one: string[], other: string[]): string[] {
  const [found, others] = [new Set<string>(), globsIn(other).slice(0, MAX_GLOBS_OVERLAPPED)];
  for (const { glob, start, end } of globsIn(one).slice(0, MAX_GLOBS_OVERLAPPED)) {
    if (found.size >= MAX_GLOBS_OVERLAPPED) break;
    for (const second of others) {
      if (!start.startsWith(second.start) && !second.start.startsWith(start)) continue;
      if (!end.endsWith(second.end) && !second.end.endsWith(end)) continue;
      for (const both of overlap(glob, second.glob)) found.add(both);
    }
  }
  return [...found].slice(0, MAX_GLOBS_OVERLAPPED);
}
