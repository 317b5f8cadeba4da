import type { Db } from "@/lib/base/db/types";
import { positionField } from "@/lib/base/paging";
import { beginningWith } from "./queries";

const MAX_RUNS_FOUND = 8;

/** Runs whose id begins with the text, and the entry that it numbers. */
export async function findById(db: Db, text: string) {
  const { data: seq } = positionField.safeParse(text.replace(/^#/, "") || undefined);
  return {
    runs: await db.run.findMany({
      where: { name: beginningWith(text) },
      orderBy: { name: "asc" },
      take: MAX_RUNS_FOUND,
      select: { id: true, name: true, agent: true },
    }),
    entry: seq === undefined ? null : await db.entry.findUnique({ where: { seq }, select: { seq: true, kind: true } }),
  };
}
