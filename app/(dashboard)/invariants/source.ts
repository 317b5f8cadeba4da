import { defineSource } from "@/app/_server/source";
import { readInvariants } from "@/lib/features/invariants/queries";
import { scoreboardParamsSchema } from "@/lib/features/invariants/scoreboard";

export const invariantsSource = defineSource({
  name: "invariants",
  params: scoreboardParamsSchema,
  load: (db, params, { now }) => readInvariants(db, params, now),
});
