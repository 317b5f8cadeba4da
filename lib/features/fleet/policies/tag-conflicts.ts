// Two tags' policies that cannot be combined never come to apply to one agent.
import type { Db } from "@/lib/base/db/types";
import { latestVersionsOf } from "@/lib/features/fleet/store";
import { ownerOf } from "@/lib/rules/layers/owner";
import type { Compare } from "./compare-layers";
import type { TagPair } from "./compare-layers.worker";

type TaggedAgent = { name: string; tags: string[] };

/** Each two tags with a policy that an agent has together, of which at least one is `changed`. */
export function pairsOf(agents: TaggedAgent[], changed: Set<string>, withPolicy: Set<string>): TagPair[] {
  const pairs = new Map<string, TagPair>();
  for (const { name, tags } of agents)
    for (const one of tags.filter((tag) => changed.has(tag)))
      for (const other of tags.filter((tag) => withPolicy.has(tag) && (!changed.has(tag) || one < tag)))
        pairs.set(`${one}\n${other}`, { agent: name, tags: [one, other] });
  return [...pairs.values()];
}

/** Before an agent gets these tags. */
export async function refuseConflictingTags(db: Db, compare: Compare, name: string, tags: string[]): Promise<void> {
  if (tags.length < 2) return;
  const owners = tags.map((tag) => ownerOf({ tag }));
  const withPolicy = new Set((await latestVersionsOf(db, owners)).map(({ tag }) => tag));
  await compare({ edits: [], teamTags: null, pairs: pairsOf([{ name, tags }], withPolicy, withPolicy) });
}
