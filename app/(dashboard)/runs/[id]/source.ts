import { defineSource } from "@/app/_server/source";
import { readTimeline, timelineParamsSchema } from "@/lib/pipeline/screens/timeline";

export const runSource = defineSource({ name: "run", params: timelineParamsSchema, load: readTimeline });
