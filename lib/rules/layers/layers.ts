// The fleet's policy, its tags' and its own make an agent's. What a team's admin saved can only tighten the rest,
// which is applied on every reading, so that it still holds after the fleet's policy has become stricter.
import { valueAt, withValue } from "../policy/draft";
import { combine, layOver, tighten, withDefaults, withMergedTools } from "../policy/effective";
import type { Layered, Policy, PolicyDocument } from "../policy/schema";
import type { Notice } from "../policy/strictness";
import { defaultsUnder } from "./defaults";

/** Kept with a version that a team's admin saved. */
export interface TeamTerms {
  /** Those to which the admin was limited. */
  tags: string[];
  /** The looser values that an admin of the fleet had put in this policy, and that the team still uses. */
  granted: PolicyDocument;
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
    combineAll(tags.map(({ document, team }) => team?.granted ?? document)),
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
  return withDefaults(within(layOver(floor, team.granted), layOver(own, document)));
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

/** For a team's edit of the layer below `wider`: the terms to keep with it, and each setting that it would loosen. */
export function judgeTeamEdit(wider: Layers, before: Layer | undefined, document: PolicyDocument, tags: string[]) {
  const { floor } = widerLayers(wider, tags);
  const looserThan = (least: Layered) => noticed((notice) => within(least, document, notice));
  const fromFleet = before?.team?.granted ?? before?.document;
  // One tool means nothing apart from its list.
  const needed = looserThan(floor).map((path) => (path[0] === "tools" ? ["tools"] : path));
  const granted: PolicyDocument = needed.reduce((all, path) => withValue(all, path, valueAt(fromFleet, path)), {});
  return { team: { tags, granted } satisfies TeamTerms, loosened: looserThan(layOver(floor, granted)) };
}
