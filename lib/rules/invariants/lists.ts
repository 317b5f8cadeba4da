// The lists around a statement, which say what it covers or make it a mere condition.

/** How far from a statement its list is followed. */
const MAX_LIST_REACH = 2000;
/** An asterisk has become a space by now. */
const ITEM = /^(?:\s|[-•|]|\d{1,2}[.)]\s)/;

const isInList = (line: string): boolean => line === "" || ITEM.test(line);

/** The items that follow the line at `at`, if it ends in a colon. */
export function itemsAfter(text: string, at: number): string[] {
  const [own = "", ...lines] = text.slice(at, at + MAX_LIST_REACH).split("\n");
  if (!own.trimEnd().endsWith(":")) return [];
  const end = lines.findIndex((line) => !isInList(line));
  return lines.slice(0, end < 0 ? undefined : end);
}

/** The sentence that introduces the list in which `at` stands. */
export function leadInAt(text: string, at: number): string | undefined {
  const lines = text.slice(Math.max(0, at - MAX_LIST_REACH), at).split("\n");
  if (!ITEM.test(lines.at(-1) ?? "")) return undefined;
  return lines
    .findLast((line) => !isInList(line))
    ?.split(/[.!?]\s(?=\S)/)
    .at(-1);
}
