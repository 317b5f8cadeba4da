import type { Db, PolicyVersion } from "@/lib/base/db/types";
import { readJson } from "@/lib/base/json";
import { takingTurns } from "@/lib/base/turns";
import { latestPoliciesOf } from "@/lib/features/fleet/store";
import type { Layer, Layers, TeamTerms } from "@/lib/rules/layers/layers";
import { FLEET, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import type { PolicyDocument } from "@/lib/rules/policy/schema";

/** Version 0 stands for the time before the first save, when nothing was set. */
export type SavedLayer = Layer & { version: number };

export const NEVER_SAVED: SavedLayer = { version: 0, document: {} };

/** A schema may list ids above 2^53, which `readJson` keeps. */
export const savedLayer = ({ version, document, team }: PolicyVersion): SavedLayer => ({
  version,
  document: readJson(document) as PolicyDocument,
  team: team === null ? undefined : (readJson(team) as unknown as TeamTerms),
});

type TaggedAgent = { name: string; tags: string[] };

/** No name holds a line break. */
const keyOf = ({ agent, tag }: PolicyOwner): string => `${agent}\n${tag}`;

/** One version of each of some policies. */
export class Policies {
  readonly #layers = new Map<string, SavedLayer>();

  of(owner: PolicyOwner): SavedLayer {
    return this.#layers.get(keyOf(owner)) ?? NEVER_SAVED;
  }

  set(owner: PolicyOwner, layer: SavedLayer): this {
    this.#layers.set(keyOf(owner), layer);
    return this;
  }

  /** Adds the latest version of each of these. */
  async read(db: Db, owners: PolicyOwner[]): Promise<this> {
    const rows = owners.length > 0 ? await latestPoliciesOf(db, owners) : [];
    const giveTurn = takingTurns();
    for (const row of rows) {
      this.set(row, savedLayer(row));
      await giveTurn();
    }
    return this;
  }

  /** Those of the tags that have a policy, by name. */
  ofTags(tags: string[]) {
    return tags
      .toSorted()
      .map((tag) => ({ tag, ...this.of(ownerOf({ tag })) }))
      .filter(({ version }) => version > 0);
  }

  layersOf({ name, tags }: TaggedAgent) {
    return { fleet: this.of(FLEET), tags: this.ofTags(tags), agent: this.of(ownerOf({ agent: name })) };
  }

  /** A policy, the layers above it, and all of them together. `tags` are those of an agent that owns it. */
  around(owner: PolicyOwner, tags: string[]): { own: SavedLayer; wider: Layers; all: Layers } {
    const [own, fleet] = [this.of(owner), this.of(FLEET)];
    const wider = { fleet: owner.agent || owner.tag ? fleet : undefined, tags: this.ofTags(tags) };
    if (owner.agent) return { own, wider, all: { ...wider, agent: own } };
    return { own, wider, all: { fleet, tags: owner.tag ? this.ofTags([owner.tag]) : [] } };
  }
}

/** The policies in force for the fleet, these tags and these owners. */
export const currentPolicies = (db: Db, tags: string[], owners: PolicyOwner[]): Promise<Policies> =>
  new Policies().read(db, [FLEET, ...[...new Set(tags)].map((tag) => ownerOf({ tag })), ...owners]);
