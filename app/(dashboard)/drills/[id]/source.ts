import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { shownReport } from "@/lib/features/kill-switch/drills/queries";
import { nameField } from "@/lib/rules/fields";

export const drillSource = defineSource({
  name: "drill",
  params: z.object({ id: nameField }),
  load: (db, { id }, { now }) => shownReport(db, id, now),
});
