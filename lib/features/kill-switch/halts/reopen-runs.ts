import { z } from "zod";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { runById } from "@/lib/features/runs/live-runs";
import { appendReopening, reopeningSchema } from "@/lib/features/runs/reopen-run";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { nameField } from "@/lib/rules/fields";
import { haltedRunIds } from "./store";

/** Steps and halts get their turn between writes. */
const MAX_REOPENED_PER_WRITE = 100;
const MAX_REOPENED_PER_REQUEST = 10_000;

// Strict, because a misspelt filter must not reopen more than was meant.
export const bulkReopeningSchema = z
  .strictObject({
    ...reopeningSchema.shape,
    agent: nameField.optional(),
    check: nameField.optional(),
    haltReason: nameField.optional(),
    /** Only runs halted at or after this time. */
    since: z.iso.datetime({ offset: true }).transform(Date.parse).optional(),
    upToSeq: z.int().min(0).optional(),
  })
  .refine(
    ({ agent, check, haltReason, since }) => (agent ?? check ?? haltReason ?? since) !== undefined,
    "Say which runs, with at least one of agent, check, haltReason and since.",
  );

/** Each run gets an entry of its own. `more` means that the limit was reached: send the request again. */
export async function reopenRuns({ writer }: Store, actor: Actor, request: z.infer<typeof bulkReopeningSchema>) {
  await writer.catchUp();
  if (request.agent !== undefined) agentNamed(await writer.view(rosterView), request.agent);
  // A run that is reopened and at once halted again is not taken up a second time.
  const upToSeq = Math.min(request.upToSeq ?? writer.size, writer.size);
  let reopened = 0;
  while (reopened < MAX_REOPENED_PER_REQUEST) {
    const count = await writer.write(async (tx) => {
      const runs = await haltedRunIds(tx.db, { ...request, upToSeq }, MAX_REOPENED_PER_WRITE);
      for (const id of runs) appendReopening(tx, actor, await runById(tx, id), request);
      return runs.length;
    });
    reopened += count;
    if (count < MAX_REOPENED_PER_WRITE) return { reopened, more: false };
  }
  return { reopened, more: true };
}
