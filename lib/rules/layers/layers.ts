// The fleet's policy, its tags' and its own make an agent's. What a team's admin saved can only tighten the rest,
// which is applied on every reading, so that it still holds after the fleet's policy has become stricter.
import { isObject } from "@/lib/base/json";
import { fieldOf } from "../policy/draft";
import { combine, layOver, tighten, withDefaults, withMergedTools } from "../policy/effective";
import { entryFor } from "../policy/globs";
import type { Layered, Policy, PolicyDocument, ToolList } from "../policy/schema";
import { holdsAsGrave, type Notice } from "../policy/strictness";
import { defaultsUnder } from "./defaults";

/** Kept with a version that a team's admin saved. */
export interface TeamTerms {
  /** Those to which the admin was limited. */
  tags: string[];
  /** This policy as an admin of the fleet last saved it. */
  fromFleet: PolicyDocument;
}

export interface Layer {
  document: PolicyDocument;
  team?: TeamTerms;
}

export type TagLayer = Layer & { tag: string };

export interface Layers {
  fleet?: Layer;
  /** In the order of their names. */
  tags: TagLayer[];
  agent?: Layer;
}

const within = (floor: Layered, team: Layered, onLooser?: Notice) =>
  tighten(floor, defaultsUnder(floor), team, onLooser);

const combineAll = (documents: Layered[]) => documents.reduce((all, next) => combine(all, next), {});

/** The layers above an agent: what its team may not loosen, and apart from that, what the team itself set for its tags. */
function widerLayers({ fleet, tags }: Layers, teamTags: string[] = []) {
  const ofTeams = tags.filter(({ team }) => team);
  const isOwn = ({ tag }: TagLayer) => teamTags.includes(tag);
  const ofFleet = layOver(
    fleet?.document ?? {},
    combineAll(tags.map(({ document, team }) => team?.fromFleet ?? document)),
  );
  return {
    floor: ofTeams.reduce((floor, layer) => (isOwn(layer) ? floor : within(floor, layer.document)), ofFleet),
    own: combineAll(ofTeams.filter(isOwn).map(({ document }) => document)),
  };
}

/** What applies to an agent that has no policy of its own. */
export const inheritedPolicy = (layers: Layers): Layered => withMergedTools(widerLayers(layers).floor);

export function policyToJudgeBy(layers: Layers): Policy {
  const { document = {}, team } = layers.agent ?? {};
  const { floor, own } = widerLayers(layers, team?.tags);
  if (!team) return withDefaults(layOver(floor, document));
  return withDefaults(within(layOver(floor, team.fromFleet), layOver(own, document)));
}

/** The same, for people to read. */
export const layeredPolicy = (layers: Layers): Policy => withMergedTools(policyToJudgeBy(layers));

function noticed(work: (notice: Notice) => unknown): string[][] {
  const paths: string[][] = [];
  work((path) => paths.push(path));
  return paths;
}

/** The settings in which two tags' policies differ, with neither the stricter. */
export const conflictsBetween = (one: Layer, other: Layer): string[][] =>
  noticed((notice) => combine(one.document, other.document, notice));

function missingFields(set: unknown, own: unknown, path: string[]): string[][] {
  if (!isObject(set)) return own === undefined ? [path] : [];
  return Object.keys(set).flatMap((key) => missingFields(set[key], fieldOf(own, key), [...path, key]));
}

/** A tool that is taken off the list is no longer allowed, which is stricter. */
function missingOfTools(set: ToolList, own: ToolList | undefined): string[][] {
  if (!own) return [["tools"]];
  return [...new Set([...Object.keys(set), ...Object.keys(own)])].flatMap((name) => {
    const tool = entryFor(own, name);
    return tool ? missingFields(entryFor(set, name) ?? {}, tool, ["tools", name]) : [];
  });
}

/** What a team has left out. It would still apply, but unseen, and be lost when an admin of the fleet next saved. */
function removedFrom({ tools, rules, tripwires, ...settings }: PolicyDocument, own: PolicyDocument): string[][] {
  return [
    ...missingFields(settings, own, []),
    ...(tools ? missingOfTools(tools, own.tools) : []),
    ...(rules?.some((rule) => !holdsAsGrave(own.rules ?? [], rule, "deny")) ? [["rules"]] : []),
    ...(tripwires?.some((wire) => !holdsAsGrave(own.tripwires ?? [], wire, "halt")) ? [["tripwires"]] : []),
  ];
}

/** For a team's edit of the layer below `wider`: the terms to keep with it, and each setting that it would loosen. */
export function judgeTeamEdit(wider: Layers, before: Layer | undefined, document: PolicyDocument, tags: string[]) {
  const fromFleet = before?.team?.fromFleet ?? before?.document ?? {};
  const floor = layOver(widerLayers(wider, tags).floor, fromFleet);
  const loosened = [...noticed((notice) => within(floor, document, notice)), ...removedFrom(fromFleet, document)];
  return { team: { tags, fromFleet } satisfies TeamTerms, loosened };
}
