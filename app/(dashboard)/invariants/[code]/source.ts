import { defineSource } from "@/app/_server/source";
import { invariantParamsSchema, readInvariant } from "@/lib/features/invariants/queries";

export const invariantSource = defineSource({
  name: "invariant",
  params: invariantParamsSchema,
  load: (db, params, { now }) => readInvariant(db, params, now),
});
