import { Lanes } from "@/lib/base/lanes";
import { type Packed, sizeOf } from "@/lib/base/pool/packed";
import type { Core, Service } from "@/lib/features/core";
import { agentNamed, type RegisteredAgent, rosterView } from "@/lib/features/fleet/agents/roster";
import { peerAsksOf, windowsFilter } from "@/lib/features/peers/asks";
import { awaitKeyOfToken, isHandoffToken, readParentToken } from "@/lib/features/runs/lineage";
import type { Participation, Traced } from "@/lib/features/runs/participant";
import { writeWithHistory } from "@/lib/features/runs/run-history";
import type { Background } from "@/lib/rules/text/step-text";
import { type EarlierRun, needsEarlierDeeds, readEarlierDeeds, readEarlierRun } from "./earlier-run";
import { PARTICIPANTS } from "./participants";
import readText, { type ReadText } from "./read-text.worker";
import { weighInTurns } from "./sent-policy";
import type { SentStep } from "./sent-step";

/** Up to this size, the search of a step for other agents' output is left for under the lock. */
const MAX_BYTES_SEARCHED_UNDER_LOCK = 32 * 1024;

/**
 * A prepared step holds its text twice more. A long one first waits in its agent's lane of the writer, so with this
 * few at once, preparing cannot run far ahead of writing.
 */
const MAX_LONG_STEPS_AT_ONCE = 4;
const longSteps: Service<Lanes> = { create: () => new Lanes(MAX_LONG_STEPS_AT_ONCE) };

/** A background is only searched, once for each identifier, so beside a short step it costs little. */
const costOfSearching = (background: StepContext["background"], { bytes }: SentStep): number =>
  background ? sizeOf(background) * Math.min(1, 1 / 8 + bytes / 4096) : 0;

const NOTHING_EARLIER: EarlierRun = {};

/** What a way in knows of a step's place beyond its fields. */
export interface Placing {
  /** If the step begins a run, that run is the next turn of this one's conversation. */
  follows?: string;
  /** The run that handed its task over, and so is a parent of the step's run. */
  parentId?: number;
  /** It is the model proxy's, in a run that an SDK may tell of too. */
  byProxy?: true;
  /** The agent to which the result of a call was handed, and on whose word the act is recorded. */
  reportedBy?: string;
  traced?: Traced;
}

export interface StepContext extends Placing {
  /** What the model has read beside the run's own steps. */
  background?: Packed<Background>;
}

/** All that is done for a step before the ledger's lock is taken. */
export interface PreparedStep extends ReadText, Placing {
  agent: RegisteredAgent;
  parentRunId: number | undefined;
  /** Where the text was read as the result of one tool. */
  assumed: EarlierRun | undefined;
  participations: Participation[];
}

/** `earlierQueued` settles once the run's earlier steps are with the writer. */
export async function prepareStep(
  core: Core,
  name: string,
  sent: SentStep,
  { follows, parentId, byProxy, reportedBy, traced, background }: StepContext,
  earlierQueued: Promise<unknown> | undefined,
): Promise<PreparedStep> {
  const { head } = sent;
  const roster = await core.writer.view(rosterView);
  const agent = agentNamed(roster, name);
  const { sent: policy, loadOf, hasOutputSchemas } = await weighInTurns(agent.policy);
  const token = head.parentToken;
  if (token !== undefined) await awaitKeyOfToken(core, token);
  const tokenRunId = token === undefined ? undefined : readParentToken(core, token, { agent: name, run: head.run });
  // A giver that the server found for an adapter is a parent on the same terms as one that the proxy finds.
  const isGiver = token !== undefined && isHandoffToken(token);

  const needsTool = hasOutputSchemas && head.stage === "act" && head.tool === undefined;
  let [run, bytes] = [NOTHING_EARLIER, sent.bytes];
  if (needsTool || head.stage === "respond") {
    await earlierQueued;
    run = await writeWithHistory(core, name, head.run, (tx) => readEarlierRun(tx, agent, head));
    for (const content of run.contents?.values() ?? []) bytes += content.length;
  }
  const isLong = sent.bytes > MAX_BYTES_SEARCHED_UNDER_LOCK && (head.stage === "observe" || head.stage === "act");
  function readWith(filter?: Int32Array): Promise<ReadText> {
    const peers = peerAsksOf(core, roster, head, filter);
    const asked = { sent, policy, digestKey: core.digestKey(), background, run, peers };
    return core.pool.run(readText, asked, { lane: name, bytes: loadOf(bytes) + costOfSearching(background, sent) });
  }
  const readLong = async () => readWith(await core.writer.writeGrouped(name, windowsFilter));
  let read = await (isLong ? core.service(longSteps).run(name, readLong) : readWith());
  if (needsEarlierDeeds(read.scans)) {
    run.earlierDeeds = await core.writer.writeGrouped(name, (tx) => readEarlierDeeds(tx, agent, head));
    if (run.earlierDeeds) read = await readWith();
  }
  const participations = PARTICIPANTS.map((participant) => participant(head, agent, core, read.reading));
  return {
    follows,
    parentId: isGiver ? tokenRunId : parentId,
    byProxy,
    reportedBy,
    traced,
    agent,
    parentRunId: isGiver ? undefined : tokenRunId,
    assumed: needsTool ? run : undefined,
    participations,
    ...read,
  };
}
