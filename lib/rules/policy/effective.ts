import { isObject } from "@/lib/base/json";
import { fieldOf, mapFields } from "./draft";
import { DEFAULT_MAX_CYCLES, type Policy, type PolicyDocument } from "./schema";
import { inheritedFrom, mapTools, type Tools, toolPolicy } from "./tools";

function overlay(under: unknown, over: unknown): unknown {
  if (!isObject(under) || !isObject(over)) return over ?? under;
  return mapFields([under, over], (key) => overlay(fieldOf(under, key), fieldOf(over, key)));
}

/** Two globs cannot be merged into one, so both lists are kept. Tools with plain names show what they inherit. */
function narrowed(wider: Tools, tools: Tools): Pick<Policy, "tools" | "inheritedTools"> {
  const inheritedTools = tools && inheritedFrom(wider);
  if (!tools || !inheritedTools) return { tools: tools ?? wider };
  return {
    tools: mapTools(tools, (own, name) => (name.includes("*") ? own : toolPolicy({ tools, inheritedTools }, name))),
    inheritedTools,
  };
}

/**
 * Key by key, except that `tools` replaces as a list, since merging two allow-lists would widen the narrower one,
 * and that `rules` and `tripwires` add up, so that no agent's policy can disarm the fleet's.
 */
export function effectivePolicy(fleet: PolicyDocument = {}, agent: PolicyDocument = {}): Policy {
  const merged = overlay(fleet, agent) as PolicyDocument;
  return {
    ...merged,
    ...narrowed(fleet.tools, agent.tools),
    ...(fleet.rules && agent.rules && { rules: [...fleet.rules, ...agent.rules] }),
    ...(fleet.tripwires && agent.tripwires && { tripwires: [...fleet.tripwires, ...agent.tripwires] }),
    mode: merged.mode ?? "enforce",
    maxCycles: merged.maxCycles ?? DEFAULT_MAX_CYCLES,
  };
}
