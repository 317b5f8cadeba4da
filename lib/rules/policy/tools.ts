import type { Policy, ToolPolicy } from "./schema";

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

/** The entry that governs a tool: its own name, or else the most specific glob. */
function entryFor<Entry>(tools: Record<string, Entry> | undefined, tool: string): Entry | undefined {
  if (!tools) return undefined;
  if (Object.hasOwn(tools, tool)) return tools[tool];
  const [best] = Object.keys(tools)
    .filter((pattern) => matchesGlob(pattern, tool))
    .sort((a, b) => literalLength(b) - literalLength(a) || (a < b ? -1 : 1));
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
