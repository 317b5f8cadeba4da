import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { drillFilterSchema, readDrills, readProof } from "@/lib/features/kill-switch/drills/queries";

export const drillsSource = defineSource({
  name: "drills",
  params: drillFilterSchema,
  load: (db, filter, { now }) => readDrills(db, filter, now),
});

export const proofSource = defineSource({
  name: "proof",
  params: z.object({}),
  load: (db, _params, { now }) => readProof(db, now),
});
