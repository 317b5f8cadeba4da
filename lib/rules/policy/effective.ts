import { isObject } from "../json";
import { fieldOf } from "./draft";
import { DEFAULT_MAX_CYCLES, type Policy, type PolicyDocument } from "./schema";

function overlay(under: unknown, over: unknown): unknown {
  if (!isObject(under) || !isObject(over)) return over ?? under;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...keys].map((key) => [key, overlay(fieldOf(under, key), fieldOf(over, key))]));
}

/** Key by key, except that `tools` replaces: merging two allow-lists would widen the narrower one. */
export function effectivePolicy(fleet: PolicyDocument = {}, agent: PolicyDocument = {}): Policy {
  const merged = overlay(fleet, agent) as PolicyDocument;
  return {
    ...merged,
    tools: agent.tools ?? fleet.tools,
    mode: merged.mode ?? "enforce",
    maxCycles: merged.maxCycles ?? DEFAULT_MAX_CYCLES,
  };
}
