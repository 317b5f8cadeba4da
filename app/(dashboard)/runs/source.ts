import { defineSource } from "@/app/_server/source";
import { listRuns, runFilterSchema } from "@/lib/features/runs/queries";

export const runsSource = defineSource({ name: "runs", params: runFilterSchema, load: listRuns });
