import { z } from "zod";
import { notFound } from "@/lib/common/problem";
import { discardOldPages } from "@/lib/db/sql";
import { RUN_ERASED } from "@/lib/ledger/erasures";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { eraseChoices, recountHabits } from "@/lib/peers/erase-choices";
import { noteField } from "@/lib/rules/fields";
import { forgetRuns } from "@/lib/runs/live-runs";

/** With its salt gone, the digest in the leaf says nothing about the content. The body's digest could confirm a guess. */
export const ERASED = { content: null, salt: null, notes: null, bodyDigest: null };

export const erasureSchema = z.object({ reason: noteField });

export async function eraseRun(
  store: Store,
  actor: Actor,
  agent: string,
  name: string,
  { reason }: z.infer<typeof erasureSchema>,
) {
  const erasure = await store.writer.write(async (tx) => {
    const run = await tx.db.run.findUnique({ where: { agent_name: { agent, name } } });
    if (!run) throw notFound("run", name);
    const where = {
      runId: run.id,
      kind: { not: RUN_ERASED },
      OR: [{ content: { not: null } }, { notes: { not: null } }],
    };
    const { count: erased } = await tx.db.entry.updateMany({ where, data: ERASED });
    await eraseChoices(tx.db, { agent, run: name });
    await recountHabits(tx.db, agent);
    const { seq } = tx.append(
      { kind: RUN_ERASED, actor, agent, run: name, runId: run.id, facts: { erased } },
      { content: { reason } },
    );
    forgetRuns(tx);
    return { seq, erased };
  });
  await discardOldPages(store.db);
  return erasure;
}
