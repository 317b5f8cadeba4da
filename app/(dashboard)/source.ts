import { defineSource } from "@/app/_server/source";
import { overviewParamsSchema, readOverview } from "@/lib/pipeline/screens/overview";

export const overviewSource = defineSource({
  name: "overview",
  params: overviewParamsSchema,
  load: (db, params, { now }) => readOverview(db, params, now),
});
