import { z } from "zod";
import { DAY_MS } from "@/lib/base/time";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { Store } from "@/lib/ledger/store";
import { nameField } from "@/lib/rules/fields";

const spanField = z
  .int()
  .min(0)
  .max(365 * DAY_MS);

/** Spans rather than times, since the instance's clock may be wrong. */
export const gapSchema = z.object({
  id: nameField,
  durationMs: spanField,
  endedAgoMs: spanField.default(0),
  steps: z.int().min(0),
  toolCalls: z.int().min(0).default(0),
});

/** Records that a watched agent took steps which Checksix never saw. */
export function reportGap(
  store: Store,
  { name: agent, actor }: AgentCaller,
  instance: string,
  gap: z.infer<typeof gapSchema>,
) {
  const { id, durationMs, endedAgoMs, steps, toolCalls } = gap;
  return store.writer.writeGrouped(agent, async (tx) => {
    const earlier = await tx.db.gap.findUnique({ where: { agent_id: { agent, id } } });
    if (earlier) return { seq: earlier.seq };
    const facts = { startedAt: tx.now - endedAgoMs - durationMs, durationMs, steps, toolCalls };
    const { seq } = tx.append({ kind: "instance.gap", actor, agent, instance, facts });
    await tx.db.gap.create({ data: { seq, agent, id, instance, ...facts } });
    return { seq };
  });
}
