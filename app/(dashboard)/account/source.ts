import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { listCredentials } from "@/lib/features/fleet/people/queries";

export const accountSource = defineSource({
  name: "account",
  params: z.object({}),
  load: (db, _params, { now, person }) => listCredentials(db, { owner: person.name, role: { not: null } }, now),
});
