// Without this, a run whose model never answered would only seem to have stopped.
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { findRun } from "@/lib/features/runs/live-runs";
import type { Flight } from "./flight";
import readFailure from "./read-failure.worker";

export interface Failure {
  code: string;
  /** Of an upstream that turned the request down. */
  status?: number;
  /** The upstream's answer, with its key masked, or else what the client is told. */
  told: string | Uint8Array;
}

/** Never throws. */
export async function recordFailure(flight: Flight, run: string, { code, status, told }: Failure): Promise<void> {
  const [{ core, caller }, { name, protocol, baseUrl }] = [flight.call, flight.upstream];
  try {
    const { patterns, storedContent } = agentNamed(await core.writer.view(rosterView), caller.name).policy;
    const cause = storedContent === "none" ? "" : await flight.run(readFailure, { told, patterns, baseUrl });
    const note = `The upstream ${name} ${status ? `answered ${status}` : `failed (${code})`}. ${cause}`.trimEnd();
    await core.writer.writeGrouped(caller.name, async (tx) => {
      const runId = (await findRun(tx, caller.name, run))?.row.id;
      const subject = { actor: caller.actor, agent: caller.name, run, runId };
      // Content is erased by its run, so without one there is none.
      const content = runId === undefined ? undefined : { note };
      tx.append({ kind: "upstream.failed", ...subject, facts: { name, protocol, code, status } }, { content });
    });
  } catch (err) {
    core.log.warn({ err }, "An upstream's failure was not recorded");
  }
}
