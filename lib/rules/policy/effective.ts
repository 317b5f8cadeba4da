// The three ways in which one layer of policy meets another.
import { isObject } from "@/lib/base/json";
import { fieldOf, mapFields } from "./draft";
import { POLICY_STRICTNESS } from "./field-strictness";
import { DEFAULT_HOLD_TIMEOUT_MS } from "./review-settings";
import { DEFAULT_MAX_CYCLES, type Layered, type Policy, type PolicyDocument, type ToolLists } from "./schema";
import { type Notice, strictnessOf, tightened, underBoth } from "./strictness";
import { isListed, listsIn, mergedList } from "./tool-lists";

const ANY_TOOL: ToolLists = { list: { "*": {} } };

export const listsOf = ({ tools, toolLists }: Layered): ToolLists | undefined =>
  toolLists ?? (tools && { list: tools });

const toolsOf = ({ tools, toolLists }: Layered) => tools && { tools, ...(toolLists && { toolLists }) };

/** Only a `notice` has it go through the tools, so that merging costs the same however many there are. */
function joined(toolLists: ToolLists, notice?: Notice) {
  if (notice) mergedList(toolLists, notice);
  return { tools: listsIn(toolLists).at(-1), toolLists };
}

/** For people to read: `tools` sums up every layer's list. It goes through them all, so no step waits for it. */
export const withMergedTools = <Given extends Layered>(policy: Given): Given =>
  policy.toolLists ? { ...policy, tools: mergedList(policy.toolLists) } : policy;

const settingsOf = ({ tools, toolLists, raisedChecks, ...settings }: Layered) => settings;

const raising = (raisedChecks: string[] = []) => (raisedChecks.length > 0 ? { raisedChecks } : {});

function overlay(under: unknown, over: unknown): unknown {
  if (!isObject(under) || !isObject(over)) return over ?? under;
  return mapFields([under, over], (key) => overlay(fieldOf(under, key), fieldOf(over, key)));
}

/** Key by key, except that `tools` replaces as a list, since merging two allow-lists would widen the narrower one. */
export function layOver(wider: Layered, narrower: Layered): Layered {
  const [first, second] = [listsOf(wider), listsOf(narrower)];
  const settings = mapFields([settingsOf(wider), settingsOf(narrower)], (field) => {
    const [strictness, under, over] = [
      strictnessOf(POLICY_STRICTNESS, field),
      fieldOf(wider, field),
      fieldOf(narrower, field),
    ];
    return strictness === "adds up" ? underBoth(strictness, under, over) : overlay(under, over);
  });
  return {
    ...settings,
    ...(first && second ? joined({ join: "replace", first, second }) : (toolsOf(narrower) ?? toolsOf(wider))),
    ...raising(wider.raisedChecks?.filter((check) => !narrower.checks?.[check])),
  };
}

/** Two tags: the lower limit, the graver action and the common part of the allow-lists. */
export function combine(one: Layered, other: Layered, onConflict?: Notice): Layered {
  const [first, second] = [listsOf(one), listsOf(other)];
  return {
    ...(underBoth(POLICY_STRICTNESS, settingsOf(one), settingsOf(other), onConflict) as PolicyDocument),
    ...(first && second ? joined({ join: "both", first, second }, onConflict) : (toolsOf(one) ?? toolsOf(other))),
  };
}

/** What a team wrote, as far as it is no looser than the floor, or than the defaults where the floor is silent. */
export function tighten(floor: Layered, defaults: PolicyDocument, team: Layered, onLooser?: Notice): Layered {
  const [first = ANY_TOOL, second] = [listsOf(floor), listsOf(team)];
  const holdTimeoutMs = floor.holdTimeoutMs ?? DEFAULT_HOLD_TIMEOUT_MS;
  if (onLooser) for (const name of Object.keys(team.tools ?? {})) if (!isListed(first, name)) onLooser(["tools", name]);
  const raised = Object.keys(team.checks ?? {}).filter((check) => !floor.checks?.[check]);
  return {
    ...(tightened(POLICY_STRICTNESS, { set: settingsOf(floor), defaults }, settingsOf(team), onLooser) as Layered),
    ...(second ? joined({ join: "tighten", first, second, holdTimeoutMs }, onLooser) : toolsOf(floor)),
    ...raising([...(floor.raisedChecks ?? []), ...raised]),
  };
}

export const withDefaults = (merged: Layered): Policy => ({
  ...merged,
  mode: merged.mode ?? "enforce",
  maxCycles: merged.maxCycles ?? DEFAULT_MAX_CYCLES,
});

/** For two layers that the fleet's admins wrote. `layeredPolicy` takes tags and teams too. */
export const effectivePolicy = (wider: Layered = {}, narrower: Layered = {}): Policy =>
  withMergedTools(withDefaults(layOver(wider, narrower)));
