import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { findById } from "@/lib/features/runs/queries";
import { overviewParamsSchema, readOverview } from "@/lib/pipeline/screens/overview";
import { nameField } from "@/lib/rules/fields";

export const overviewSource = defineSource({
  name: "overview",
  params: overviewParamsSchema,
  load: (db, params, { now }) => readOverview(db, params, now),
});

export const searchSource = defineSource({
  name: "search",
  params: z.object({ text: nameField }),
  load: (db, { text }) => findById(db, text),
});
