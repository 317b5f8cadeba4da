import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { positionField } from "@/lib/base/paging";
import { fromStored } from "@/lib/base/parse";
import { type Reach, reachesAgent, reachesTag } from "@/lib/features/fleet/people/reach";
import { nameField } from "@/lib/rules/fields";
import { CHECKS } from "@/lib/rules/judging/registry";
import { defaultsUnder } from "@/lib/rules/layers/defaults";
import { inheritedPolicy, layeredPolicy } from "@/lib/rules/layers/layers";
import { originsOf } from "@/lib/rules/layers/origins";
import { FLEET, ownerOf, sameOwner } from "@/lib/rules/layers/owner";
import { layersAround, listPolicies, listVersions } from "./queries";

export const editorFilterSchema = z.object({
  agent: nameField.optional(),
  tag: nameField.optional(),
  before: positionField.optional(),
});

export type EditorData = NonNullable<Awaited<ReturnType<typeof readEditor>>>;

const agentsTagged = async (db: Db, tag: string): Promise<string[]> =>
  (await db.agent.findMany()).filter(({ tags }) => fromStored<string[]>(tags).includes(tag)).map(({ name }) => name);

/** All that the policy screen shows, or null if there is no such agent, or it is another team's. */
export async function readEditor(db: Db, { before, ...named }: z.infer<typeof editorFilterSchema>, person: Reach) {
  const owner = ownerOf(named.agent ? { agent: named.agent } : named);
  const agent = await db.agent.findUnique({ where: { name: owner.agent } });
  if (owner.agent && !(agent && reachesAgent(person, { tags: fromStored(agent.tags) }))) return null;
  if (owner.tag && !reachesTag(person, owner.tag)) return null;
  const { own, wider, all } = await layersAround(db, owner);
  const { toolLists, ...inherited } = inheritedPolicy(wider);
  const versions = await listVersions(db, owner, before);
  const oldest = versions.at(-1)?.version ?? 1;
  return {
    ...owner,
    /** A team reads the fleet's policy, and can neither save nor backtest it. */
    isTheirs: person.tags === null || !sameOwner(owner, FLEET),
    /** Those that it applies to. Undefined for all. */
    agents: owner.tag ? await agentsTagged(db, owner.tag) : agent ? [agent.name] : undefined,
    version: own.version,
    policy: own.document,
    inherited,
    /** Those of an agent's tags that have a policy. */
    widerTags: wider.tags.map(({ tag }) => tag),
    defaults: defaultsUnder({}),
    origins: originsOf(all, layeredPolicy(all)),
    others: await listPolicies(db, person),
    checks: CHECKS.map(({ name, summary, action, weakest }) => ({ name, summary, action, weakest })),
    versions,
    next: oldest > 1 ? oldest : null,
  };
}
