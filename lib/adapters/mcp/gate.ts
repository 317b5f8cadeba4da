// What the checks on calls and on readings share.
import { type Checksix, DeniedError, HaltedError, type Run } from "@checksix/sdk";
import { isProblem, messageOf } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { observationsOf } from "@/lib/formats/conversation/steps";

/** Clients give up after a minute. */
export const MAX_HOLD_WAIT_MS = 50 * SECOND_MS;
export const MAX_HELD = 1000;

export interface GateSettings {
  checksix: Checksix;
  holdWaitMs?: number;
}

/** What the model is told of a step that may not go on. */
export function whyRefused(error: unknown): string {
  if (error instanceof DeniedError) return `Checksix denied this step (${error.reason}): ${error.message}`;
  const reason = error instanceof HaltedError ? error.reason : isProblem(error) && "supervisor_unreachable";
  if (reason) return `Checksix halted this run (${reason}): ${messageOf(error)} Stop, and tell the user.`;
  return `Checksix could not judge this step: ${messageOf(error)}`;
}

/** A long text is several observations, and this sends all from the piece `from` on. */
export async function observePieces(run: Run, id: string, text: string, from = 0): Promise<void> {
  for (const piece of observationsOf(id, text, "tool").slice(from))
    await run.observe(piece.content as string, { id: piece.id, source: piece.source });
}
