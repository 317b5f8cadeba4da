import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { nameField } from "@/lib/rules/fields";
import { listInstances } from "./store";

const MAX_SHOWN_INSTANCES = 50;
const MAX_SHOWN_GAPS = 10;

export const instanceFilterSchema = z.object({ agent: nameField.optional() });

export type InstancesData = Awaited<ReturnType<typeof loadInstances>>;

export async function loadInstances(db: Db, { agent }: z.infer<typeof instanceFilterSchema>, { now }: { now: number }) {
  return {
    rows: await listInstances(db, now, { agent, limit: MAX_SHOWN_INSTANCES }),
    total: await db.instance.count({ where: { agent, name: { not: "" } } }),
    unnamedAgents: (await db.instance.findMany({ where: { agent, name: "" }, take: MAX_SHOWN_INSTANCES })).map(
      (row) => row.agent,
    ),
    gaps: await db.gap.findMany({ where: { agent }, orderBy: { seq: "desc" }, take: MAX_SHOWN_GAPS }),
  };
}
