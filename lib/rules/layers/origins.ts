// Each value of an agent's effective policy, with the layer that it came from.
import { z } from "zod";
import type { PolicyOrigin } from "../answers";
import { fieldOf, samePolicy, valueAt } from "../policy/draft";
import { listsOf } from "../policy/effective";
import { POLICY_STRICTNESS } from "../policy/field-strictness";
import { entryFor } from "../policy/globs";
import type { Policy, PolicyDocument } from "../policy/schema";
import { type AnyStrictness, isGroup, strictnessOf } from "../policy/strictness";
import { isListed, namesIn, settingsIn } from "../policy/tool-lists";
import type { Layer, Layers } from "./layers";

type Source = Layer & PolicyOrigin["from"][number];
type Reading = (document: PolicyDocument) => unknown;

/** The narrowest layer that says just this. A value that none does was made of all those that still count. */
function sourcesOf(sources: Source[], read: Reading, value?: unknown): Source[] {
  const setting = sources.filter(({ document }) => read(document) !== undefined);
  const exact = setting.findLast(({ document }) => samePolicy(read(document), value));
  if (exact) return [exact];
  const replacing = setting.findLastIndex(({ team }) => !team);
  return setting.filter(({ layer }, place) => place > replacing || layer === setting[replacing]?.layer);
}

const origin = (keys: PropertyKey[], value: unknown, from: Source[]): PolicyOrigin => ({
  path: z.core.toDotPath(keys),
  value,
  from: from.length === 0 ? [{ layer: "default" }] : from.map(({ layer, tag }) => ({ layer, tag })),
});

function settingOrigins(sources: Source[], strictness: AnyStrictness, keys: string[], value: unknown): PolicyOrigin[] {
  const read: Reading = (document) => valueAt(document, keys);
  if (strictness === "adds up")
    return sources.flatMap((source) =>
      [read(source.document) ?? []].flat().map((item) => origin(keys, item, [source])),
    );
  if (!isGroup(strictness)) return [origin(keys, value, sourcesOf(sources, read, value))];
  return Object.entries(value ?? {}).flatMap(([key, inner]) =>
    settingOrigins(sources, strictnessOf(strictness, key), [...keys, key], inner),
  );
}

function toolOrigins(sources: Source[], policy: Policy): PolicyOrigin[] {
  const lists = listsOf(policy);
  if (!lists) return [origin(["tools"], ["*"], [])];
  const listing = sourcesOf(sources, ({ tools }) => tools);
  const ofEach = namesIn(lists)
    .filter((name) => isListed(lists, name))
    .flatMap((name) =>
      Object.entries(settingsIn(lists, name)).map(([field, value]) => {
        const from = sourcesOf(sources, ({ tools }) => fieldOf(entryFor(tools, name), field), value);
        return origin(["tools", name, field], value, from);
      }),
    );
  return [origin(["tools"], Object.keys(policy.tools ?? {}), listing), ...ofEach];
}

export function originsOf({ fleet, tags, agent }: Layers, policy: Policy): PolicyOrigin[] {
  const sources: Source[] = [
    { document: {}, ...fleet, layer: "fleet" },
    ...tags.map((tag) => ({ ...tag, layer: "tag" as const })),
    { document: {}, ...agent, layer: "agent" },
  ];
  const { mode, maxCycles, tools, toolLists, raisedChecks, ...others } = policy;
  return [
    ...settingOrigins(sources, POLICY_STRICTNESS, [], { mode, maxCycles, ...others }),
    ...toolOrigins(sources, policy),
  ];
}
