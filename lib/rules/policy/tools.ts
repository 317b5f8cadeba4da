import type { Policy, PolicyDocument, ToolPolicy } from "./schema";

/** `*` stands for any run of characters. No regular expression, so no pattern can be slow. */
export function matchesGlob(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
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

export const listsTool = ({ tools }: Pick<Policy, "tools">, tool: string): boolean =>
  !tools || entryFor(tools, tool) !== undefined;

/** A tool that is not listed inherits too, since the allow-list may be set to let it through. */
export function toolPolicy(
  { tools, inheritedTools }: Pick<Policy, "tools" | "inheritedTools">,
  tool: string,
): ToolPolicy | undefined {
  const [own, inherited] = [entryFor(tools, tool), entryFor(inheritedTools, tool)];
  return inherited ? { ...inherited, ...own } : own;
}

/** Each tool that sets one of these fields, with its value, for comparing two policies. */
export const toolsWith = ({ tools = {}, inheritedTools = {} }: Policy, ...fields: (keyof ToolPolicy)[]) =>
  [tools, inheritedTools].map((list) =>
    Object.entries(list).flatMap(([name, tool]) =>
      fields.flatMap((field) => (tool[field] ? [[name, tool[field]]] : [])),
    ),
  );

export type Tools = PolicyDocument["tools"];

/** What a narrower list can change only by setting that field itself. */
const INHERITED_FIELDS = ["approval", "schema", "ratePerMinute", "collective"];

export const mapTools = (
  tools: NonNullable<Tools>,
  change: (tool: ToolPolicy, name: string) => ToolPolicy | undefined,
) => Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, change(tool, name) ?? tool]));

const withFields = (tools: Tools, { inherited }: { inherited: boolean }) =>
  mapTools(tools ?? {}, (tool) =>
    Object.fromEntries(Object.entries(tool).filter(([field]) => INHERITED_FIELDS.includes(field) === inherited)),
  );

/** A copy to narrow. What it inherits is left out, so that it follows the wider list when that changes. */
export const withoutInherited = (wider: Tools): Tools => wider && withFields(wider, { inherited: false });

/** Entries that demand nothing stay, since each exempts its tools from a wider glob. */
export function inheritedFrom(wider: Tools): Tools {
  const demands = withFields(wider, { inherited: true });
  return Object.values(demands).some((tool) => Object.keys(tool).length > 0) ? demands : undefined;
}
