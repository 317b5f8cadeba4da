import { entryFor } from "./globs";
import type { Layered, PolicyDocument, ToolList, ToolLists, ToolPolicy } from "./schema";
import { isListed, listedNames, listsIn, partOf, settingsIn } from "./tool-lists";

type WithTools = Pick<Layered, "tools" | "toolLists">;

export const listsTool = ({ tools, toolLists }: WithTools, tool: string): boolean =>
  toolLists ? isListed(toolLists, tool) : !tools || entryFor(tools, tool) !== undefined;

const MAX_SETTINGS_KEPT = 1000;
const settingsByName = new WeakMap<ToolLists, Map<string, ToolPolicy>>();

/** A tool that is not listed inherits too, since the allow-list may be set to let it through. */
export function toolPolicy({ tools, toolLists }: WithTools, tool: string): ToolPolicy | undefined {
  if (!toolLists) return entryFor(tools, tool);
  const known = settingsByName.get(toolLists) ?? new Map<string, ToolPolicy>();
  settingsByName.set(toolLists, known);
  if (known.size >= MAX_SETTINGS_KEPT) known.clear();
  if (!known.has(tool)) known.set(tool, settingsIn(toolLists, tool));
  return known.get(tool);
}

/** Each layer's own list. */
export const everyList = ({ tools = {}, toolLists }: WithTools): ToolList[] =>
  toolLists ? listsIn(toolLists) : [tools];

/** The names and globs that are allowed. */
export const toolNames = ({ tools = {}, toolLists }: WithTools): string[] =>
  toolLists ? listedNames(toolLists) : Object.keys(tools);

const fieldsByList = new WeakMap<ToolList, Set<string>>();

function fieldsIn(list: ToolList): Set<string> {
  const known = fieldsByList.get(list);
  if (known) return known;
  const fields = new Set<string>();
  for (const tool of Object.values(list)) for (const field of Object.keys(tool)) fields.add(field);
  fieldsByList.set(list, fields);
  return fields;
}

/** Whether any layer gives any tool this field. Agents share their layers' lists, and each is gone through once. */
export const anyToolHas = (policy: WithTools, field: keyof ToolPolicy): boolean =>
  everyList(policy).some((list) => fieldsIn(list).has(field));

/** Each tool that sets one of these fields, with its value, for comparing two policies. */
export const toolsWith = (policy: WithTools, ...fields: (keyof ToolPolicy)[]) =>
  everyList(policy).flatMap((list) =>
    Object.entries(list).flatMap(([name, tool]) =>
      fields.flatMap((field) => (tool[field] ? [[name, tool[field]]] : [])),
    ),
  );

type Tools = PolicyDocument["tools"];

const withFields = (tools: Tools, part: { inherited: boolean }): ToolList =>
  Object.fromEntries(Object.entries(tools ?? {}).map(([name, tool]) => [name, partOf(tool, part)]));

/** A copy to narrow. What it inherits is left out, so that it follows the wider list when that changes. */
export const withoutInherited = (wider: Tools): Tools => wider && withFields(wider, { inherited: false });

/** Entries that demand nothing stay, since each exempts its tools from a wider glob. */
export function inheritedFrom(wider: Tools): Tools {
  const demands = withFields(wider, { inherited: true });
  return Object.values(demands).some((tool) => Object.keys(tool).length > 0) ? demands : undefined;
}
