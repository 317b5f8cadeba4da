import { defineSource } from "@/app/_server/source";
import { agentFilterSchema, listAgents } from "@/lib/pipeline/screens/agents";

export const agentsSource = defineSource({
  name: "agents",
  params: agentFilterSchema,
  load: (db, params, { now }) => listAgents(db, params, now),
});
