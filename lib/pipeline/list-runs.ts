import type { z } from "zod";
import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import type { ListedRun } from "@/lib/features/runs/answers";
import { runFilterSchema } from "@/lib/features/runs/queries";
import { listRuns } from "./screens/run-list";

export const runsQuerySchema = runFilterSchema.pick({ agent: true, before: true });

/** A page of runs, as the API shows them. */
export async function listRunsWithState(core: Core, reader: PersonCaller, query: z.infer<typeof runsQuerySchema>) {
  const seen = await coreSeenBy(core, reader);
  const roster = await seen.writer.view(rosterView);
  if (query.agent !== undefined) agentNamed(roster, query.agent);
  const { rows, next } = await listRuns(seen.db, query, roster);
  const runs = rows.map(
    ({ id, agent, name, state, outcome, parent, conversation, startedAt, lastAt }): ListedRun => ({
      ...{ id, agent, run: name, state, outcome, startedAt, lastAt },
      parent: parent && { agent: parent.agent, run: parent.name },
      conversation: conversation ?? undefined,
    }),
  );
  return { runs, next };
}
