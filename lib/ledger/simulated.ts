import type { Db } from "@/lib/base/db/types";
import { whereKind } from "./kinds";

/** Whether this is the demo's store. */
export const isSimulated = async (db: Db): Promise<boolean> =>
  (await db.entry.count({ where: { seq: 1, ...whereKind("store.simulated") } })) > 0;
