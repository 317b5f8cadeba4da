// A run has one parent. An agent that comes back to a task goes on in its run, so that run may gain further ones.
import type { Db, Run } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";

type Child = Pick<Run, "parentId" | "laterParentIds">;

export const laterParentIdsOf = ({ laterParentIds }: Child): number[] =>
  laterParentIds === null ? [] : fromStored(laterParentIds);

export const parentIdsOf = (run: Child): number[] => [run.parentId ?? [], laterParentIdsOf(run)].flat();

/** Each once: its parent, that one's parent and so on up, and then the others. */
export async function ancestorsOf(run: Child, load: (id: number) => Promise<Run>): Promise<Run[]> {
  const found = new Map<number, Run>();
  async function climb(child: Child): Promise<void> {
    for (const id of parentIdsOf(child)) {
      if (found.has(id)) continue;
      const parent = await load(id);
      found.set(id, parent);
      await climb(parent);
    }
  }
  await climb(run);
  return [...found.values()];
}

/** For a reader that is not under the ledger's lock. */
export const storedAncestorsOf = (db: Db, run: Child): Promise<Run[]> =>
  ancestorsOf(run, (id) => db.run.findUniqueOrThrow({ where: { id } }));
