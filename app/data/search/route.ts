import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { nameField } from "@/lib/rules/fields";
import { findById } from "@/lib/runs/find";

export const { GET } = defineSource({
  name: "search",
  params: z.object({ text: nameField }),
  load: (db, { text }) => findById(db, text),
});
