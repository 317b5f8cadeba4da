import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { editorFilterSchema, readEditor } from "@/lib/policies/editor-queries";
import { suggestPolicy } from "@/lib/policies/suggest";
import { nameField } from "@/lib/rules/fields";

export const policySource = defineSource({ name: "policy", params: editorFilterSchema, load: readEditor });

export const suggestionSource = defineSource({
  name: "policy-suggestion",
  params: z.object({ agent: nameField }),
  load: (db, { agent }) => suggestPolicy(db, agent),
});
