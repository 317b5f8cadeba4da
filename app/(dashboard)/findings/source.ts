import { defineSource } from "@/app/_server/source";
import { findingFilterSchema, listFindings } from "@/lib/features/runs/queries";

export const findingsSource = defineSource({ name: "findings", params: findingFilterSchema, load: listFindings });
