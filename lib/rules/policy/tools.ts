import type { PolicyDocument, ToolPolicy } from "./schema";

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

/** The entry of `tools` that governs a tool: its own name, or else the most specific glob. */
export function toolPolicy({ tools }: Pick<PolicyDocument, "tools">, tool: string): ToolPolicy | undefined {
  if (!tools) return undefined;
  if (Object.hasOwn(tools, tool)) return tools[tool];
  const [best] = Object.keys(tools)
    .filter((pattern) => matchesGlob(pattern, tool))
    .sort((a, b) => literalLength(b) - literalLength(a) || (a < b ? -1 : 1));
  return best === undefined ? undefined : tools[best];
}
