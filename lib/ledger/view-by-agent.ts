import { readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { notableLeavesBetween } from "./entry-store";
import { anyOf, type KindPattern } from "./kinds";
import type { Earlier, View } from "./memory";

/** Further behind than this, reading every agent is no dearer than finding out which have changed. */
const MAX_ENTRIES_SEARCHED = 50_000;
/** Prisma takes no long lists. */
const MAX_AGENTS_NAMED = 500;

type ByAgent<Part> = ReadonlyMap<string, Part>;

/**
 * A view with a part for each agent, where an entry changes only the part of the agent that it names.
 * `load` gives the parts of these agents, or with none, of all.
 */
export function viewByAgent<Part>(
  kinds: KindPattern[],
  load: (db: Db, agents?: string[]) => Promise<ByAgent<Part>>,
): View<ByAgent<Part>> {
  const positions = new WeakMap<ByAgent<Part>, number>();

  async function update(db: Db, { value, isUncommitted }: Earlier<ByAgent<Part>>, size: number) {
    const after = positions.get(value) ?? 0;
    if (isUncommitted || size - after > MAX_ENTRIES_SEARCHED) return load(db);
    const leaves = await notableLeavesBetween(db, after, size, kinds);
    const agents = [...new Set(leaves.flatMap(({ agent }) => agent ?? []))];
    if (agents.length > MAX_AGENTS_NAMED) return load(db);
    const parts = new Map(value);
    for (const agent of agents) parts.delete(agent);
    for (const [agent, part] of await load(db, agents)) parts.set(agent, part);
    return parts;
  }

  return {
    changedBy: anyOf(...kinds),
    async load(db, earlier) {
      // First, so that whatever is committed meanwhile is read again next time.
      const { size } = await readHead(db);
      const parts = earlier ? await update(db, earlier, size) : await load(db);
      positions.set(parts, size);
      return parts;
    },
  };
}
