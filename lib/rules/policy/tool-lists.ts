// Several layers' lists of tools. Globs cannot be merged into one list, so all are kept, and a name is looked up in each.
import { entryFor, overlapsOf } from "./globs";
import type { ToolList, ToolLists, ToolPolicy } from "./schema";
import { below, commonPart, identical, lower, type Notice, ranked, tableOf, tightened, underBoth } from "./strictness";

/** Whether a status, or a class of them, is one that is expected, such as 200 or "2xx". */
export function statusFits(expected: string | number, status: string | number): boolean {
  const [wanted, given] = [String(expected).toLowerCase(), String(status).toLowerCase()];
  return wanted === given || (/^\dxx$/.test(wanted) && /^\d{3}$/.test(given) && given[0] === wanted[0]);
}

const TOOL_STRICTNESS = tableOf<ToolPolicy>({
  readOnly: { ...ranked([true, false]), mustAgree: true },
  schema: identical,
  outputSchema: identical,
  expectStatus: commonPart(statusFits),
  ratePerMinute: lower,
  interruptible: { ...ranked([false, true]), mustAgree: true },
  approval: {
    stricter: (one, other) => (one === "none" ? other : other === "none" ? one : identical.stricter(one, other)),
    mustAgree: true,
  },
  holdTimeoutMs: lower,
  peer: identical,
  resource: identical,
  collective: { ...ranked([false, true]), mustAgree: true },
});

/** What a narrower list can change only by setting that field itself. */
const INHERITED_FIELDS = ["approval", "schema", "ratePerMinute", "collective"];

export const partOf = (tool: ToolPolicy, { inherited }: { inherited: boolean }): ToolPolicy =>
  Object.fromEntries(Object.entries(tool).filter(([field]) => INHERITED_FIELDS.includes(field) === inherited));

export function isListed(lists: ToolLists, tool: string): boolean {
  if ("list" in lists) return entryFor(lists.list, tool) !== undefined;
  return isListed(lists.second, tool) && (lists.join === "replace" || isListed(lists.first, tool));
}

/** `notice` hears of the fields in which the outermost two conflict, or in which the team's is looser. */
export function settingsIn(lists: ToolLists, tool: string, notice?: Notice): ToolPolicy {
  if ("list" in lists) return entryFor(lists.list, tool) ?? {};
  const [first, second] = [settingsIn(lists.first, tool), settingsIn(lists.second, tool)];
  if (lists.join === "replace") return { ...partOf(first, { inherited: true }), ...second };
  if (lists.join !== "tighten") return underBoth(TOOL_STRICTNESS, first, second, notice) as ToolPolicy;
  // A collective tool with no voters is denied, so naming some would loosen.
  const approval = first.collective ? "person" : "none";
  const defaults = { readOnly: false, interruptible: true, approval, holdTimeoutMs: lists.holdTimeoutMs };
  return tightened(TOOL_STRICTNESS, { set: first, defaults }, second, notice) as ToolPolicy;
}

export const listsIn = (lists: ToolLists): ToolList[] =>
  "list" in lists ? [lists.list] : [...listsIn(lists.first), ...listsIn(lists.second)];

/** A name or a glob for each set of tools that the lists tell apart. A glob is looked up as if it were a name. */
export function namesIn(lists: ToolLists): string[] {
  if ("list" in lists) return Object.keys(lists.list);
  const [first, second] = [namesIn(lists.first), namesIn(lists.second)];
  return [...new Set([...second, ...first, ...overlapsOf(first, second)])];
}

export const listedNames = (lists: ToolLists): string[] =>
  namesIn("join" in lists && lists.join === "replace" ? lists.second : lists).filter((name) => isListed(lists, name));

/** The lists as one, for people to read. */
export function mergedList(lists: ToolLists, notice?: Notice): ToolList {
  if ("list" in lists) return lists.list;
  return Object.fromEntries(
    listedNames(lists).map((name) => [name, settingsIn(lists, name, below(notice, "tools", name))]),
  );
}
