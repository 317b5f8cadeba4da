import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { editorFilterSchema, readEditor } from "@/lib/features/fleet/policies/editor-queries";
import { suggestPolicy } from "@/lib/offline/suggest-policy";
import { nameField } from "@/lib/rules/fields";

export const policySource = defineSource({ name: "policy", params: editorFilterSchema, load: readEditor });

export const suggestionSource = defineSource({
  name: "policy-suggestion",
  params: z.object({ agent: nameField }),
  load: (db, { agent }) => suggestPolicy(db, agent),
});
