import { join } from "node:path";
import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { readConnection } from "@/lib/features/fleet/upstreams/queries";
import { agentFilterSchema, listAgents } from "@/lib/pipeline/screens/agents";
import { nameField } from "@/lib/rules/fields";

export const agentsSource = defineSource({
  name: "agents",
  params: agentFilterSchema,
  load: (db, params, { now }) => listAgents(db, params, now),
});

export const connectionSource = defineSource({
  name: "connection",
  role: "admin",
  params: z.object({ agent: nameField, after: z.coerce.number().int().min(0) }),
  // Next bundles this file, so the package is found from the process: dist/dashboard.js.
  load: (db, params) => readConnection(db, params, join(process.argv[1] ?? "", "..", "..")),
});
