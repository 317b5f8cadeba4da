// An agent's good conversations, from the ledger.
import type { Db, Run } from "@/lib/base/db/types";
import readCalls from "@/lib/features/runs/read-calls.worker";
import { idsOfRunsAround, sizesOfStepsAround, stepsOfTurnsAt } from "@/lib/features/runs/store";
import type { Conversation } from "./conversation";

/** Each call is compared with all before it, so only the start of a longer conversation is studied. */
const MAX_STEPS_PER_CONVERSATION = 1000;
const MAX_BYTES_STUDIED = 64 * 1024 * 1024;

/** The whole conversation of each run, with its handoffs, unless any turn of it is among `badRuns`. */
export async function recordedConversations(db: Db, runs: Run[], badRuns: Set<number>): Promise<Conversation[]> {
  const conversations: Conversation[] = [];
  const read = new Set<number>();
  let bytesLeft = MAX_BYTES_STUDIED;
  for (const run of runs) {
    if (read.has(run.id)) continue;
    const turns = await idsOfRunsAround(db, [run]);
    for (const id of turns) read.add(id);
    if (turns.some((id) => badRuns.has(id))) continue;
    const sizes = await sizesOfStepsAround(db, [run], 0, { limit: MAX_STEPS_PER_CONVERSATION, inOrder: true });
    const bytes = sizes.reduce((sum, size) => sum + size.bytes, 0);
    if (sizes.length === 0 || bytes > bytesLeft) continue;
    bytesLeft -= bytes;
    conversations.push({ agent: run.agent, steps: readCalls.work(await stepsOfTurnsAt(db, sizes)) });
  }
  return conversations;
}
