import { defineSource } from "@/app/_server/source";
import { agentParamsSchema, readAgent } from "@/lib/pipeline/screens/agents";

export const agentSource = defineSource({
  name: "agent",
  params: agentParamsSchema,
  load: (db, params, { now }) => readAgent(db, params, now),
});
