import type { Db } from "@/lib/base/db/types";

/** The demo's store says so in its first entry, where no later change can hide it. */
export const SIMULATED_KIND = "store.simulated";

export const isSimulated = async (db: Db): Promise<boolean> =>
  (await db.entry.count({ where: { seq: 1, kind: SIMULATED_KIND } })) > 0;
