import { isObject } from "../json";
import { fieldOf } from "./draft";
import { DEFAULT_MAX_CYCLES, type Policy, type PolicyDocument, type ToolPolicy } from "./schema";
import { toolPolicy } from "./tools";

function overlay(under: unknown, over: unknown): unknown {
  if (!isObject(under) || !isObject(over)) return over ?? under;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...keys].map((key) => [key, overlay(fieldOf(under, key), fieldOf(over, key))]));
}

type Tools = PolicyDocument["tools"];

/** What a narrower list can change only by setting that field itself. */
const INHERITED_FIELDS = ["approval", "schema", "ratePerMinute", "collective"];

const mapTools = (tools: NonNullable<Tools>, change: (tool: ToolPolicy, name: string) => ToolPolicy | undefined) =>
  Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, change(tool, name) ?? tool]));

const withFields = (tools: Tools, { inherited }: { inherited: boolean }) =>
  mapTools(tools ?? {}, (tool) =>
    Object.fromEntries(Object.entries(tool).filter(([field]) => INHERITED_FIELDS.includes(field) === inherited)),
  );

/** A copy to narrow. What it inherits is left out, so that it follows the wider list when that changes. */
export const withoutInherited = (wider: Tools): Tools => withFields(wider, { inherited: false });

/** Entries that demand nothing stay, since each exempts its tools from a wider glob. */
export function inheritedFrom(wider: Tools): Tools {
  const demands = withFields(wider, { inherited: true });
  return Object.values(demands).some((tool) => Object.keys(tool).length > 0) ? demands : undefined;
}

/** No one glob stands for the overlap of two, so both lists are kept. Plain names are filled in for whoever reads it. */
function narrowed(wider: Tools, tools: Tools): Pick<Policy, "tools" | "inheritedTools"> {
  const inheritedTools = tools && inheritedFrom(wider);
  if (!tools || !inheritedTools) return { tools: tools ?? wider };
  return {
    tools: mapTools(tools, (own, name) => (name.includes("*") ? own : toolPolicy({ tools, inheritedTools }, name))),
    inheritedTools,
  };
}

/** Key by key, except that `tools` replaces as a list: merging two allow-lists would widen the narrower one. */
export function effectivePolicy(fleet: PolicyDocument = {}, agent: PolicyDocument = {}): Policy {
  const merged = overlay(fleet, agent) as PolicyDocument;
  return {
    ...merged,
    ...narrowed(fleet.tools, agent.tools),
    mode: merged.mode ?? "enforce",
    maxCycles: merged.maxCycles ?? DEFAULT_MAX_CYCLES,
  };
}
