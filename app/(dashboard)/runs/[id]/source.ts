import { defineSource } from "@/app/_server/source";
import { readTimeline, timelineParamsSchema } from "@/lib/runs/timeline";

export const runSource = defineSource({ name: "run", params: timelineParamsSchema, load: readTimeline });
