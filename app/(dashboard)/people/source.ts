import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { readPeople } from "@/lib/features/fleet/people/queries";

export const peopleSource = defineSource({
  name: "people",
  role: "admin",
  params: z.object({}),
  load: (db, _params, { now }) => readPeople(db, now),
});
