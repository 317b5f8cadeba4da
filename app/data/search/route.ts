import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { findById } from "@/lib/features/runs/find";
import { nameField } from "@/lib/rules/fields";

export const { GET } = defineSource({
  name: "search",
  params: z.object({ text: nameField }),
  load: (db, { text }) => findById(db, text),
});
