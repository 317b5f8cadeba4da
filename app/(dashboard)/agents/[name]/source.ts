import { defineSource } from "@/app/_server/source";
import { agentParamsSchema, readAgent } from "@/lib/features/fleet/agents/queries";

export const agentSource = defineSource({
  name: "agent",
  params: agentParamsSchema,
  load: (db, params, { now }) => readAgent(db, params, now),
});
