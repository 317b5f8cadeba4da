import type { ReceiptLine } from "@/lib/base/db/types";
import { conflict, notFound } from "@/lib/base/problem";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { idOf, TRACES_INSTANCE } from "@/lib/features/kill-switch/instances/identity";
import { hasStream, labelsOf, markSeen } from "@/lib/features/kill-switch/instances/presence";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { Acknowledgement } from "./acknowledgement";
import { type HaltInForce, partCovered } from "./halts";
import { haltsView } from "./in-force";
import { findLine, newLine, revived, saveLine } from "./receipt-lines";
import { hasOpenPermitBetween } from "./store";

/** `blocked` is the core's own word for an instance that it has cut off. */
export type Report = Omit<Acknowledgement, "state"> & { state: Acknowledgement["state"] | "blocked" };

/** Whether a second `stopped` covers an open permit that the first did not. */
async function coversMore(tx: Tx, line: ReceiptLine, { state, seq = 0 }: Report): Promise<boolean> {
  const earlier = line.stoppedSeq ?? 0;
  if (state !== "stopped" || line.stoppedAt === null || seq <= earlier) return false;
  return hasOpenPermitBetween(tx.db, line.haltId, line.instanceId, earlier, seq);
}

async function advance(tx: Tx, agent: string, known: ReceiptLine, report: Report, at: number): Promise<void> {
  const { instance, finishing, ended, frozen, descendants } = report;
  const line = revived(known);
  if (await coversMore(tx, line, report))
    Object.assign(line, { stoppingAt: line.stoppingAt ?? line.stoppedAt, stoppedAt: null });
  // Without a `seq`, the first `stopped` after the halt grew may be a late answer to the narrower halt.
  const inDoubt = line.widenedAt !== null && report.seq === undefined;
  const state = inDoubt && report.state === "stopped" ? "stopping" : report.state;
  if (!inDoubt || report.state === "stopped") line.widenedAt = null;
  // Acknowledgements are retried and can overtake each other, so the first of each kind stands.
  if (line.stoppedAt === null && line[`${state}At`] === null) {
    line[`${state}At`] = at;
    const force = state === "stopped" && (ended || frozen) ? { ended, frozen, descendants } : undefined;
    if (state === "stopped") line.stoppedSeq = report.seq ?? null;
    line.force = force ? JSON.stringify(force) : null;
    const facts = { halt: line.haltId, heardAt: at, ...force };
    tx.append({ kind: `instance.${state}`, actor: `agent:${agent}`, agent, instance: instance || undefined, facts });
  }
  if (finishing?.length) line.finishing = JSON.stringify(finishing);
  saveLine(tx, line);
}

export async function appendReport(tx: Tx, agent: string, haltId: string, report: Report, at: number): Promise<void> {
  const halt = (await tx.view(haltsView)).byId.get(haltId);
  if (!halt) {
    // A receipt is final once its halt is released.
    if (await tx.db.halt.findUnique({ where: { id: haltId } })) return;
    throw notFound("halt", haltId);
  }
  if (report.seq !== undefined && report.seq < (halt.widenedSeq ?? 0))
    throw conflict(
      "halt_widened",
      "The halt has grown since then. Answer again after the next state or heartbeat.",
      "seq",
    );
  const id = idOf(agent, report.instance);
  let line = await findLine(tx, haltId, id);
  if (!line) {
    const part = partCovered(halt, agent);
    if (!part && !halt.releasedAgents.includes(agent)) throw notFound("halt", haltId);
    if (!part || (part !== "all" && report.affected === false)) return;
    line = await newLine(tx, haltId, id, at);
  }
  markSeen(tx, agent, report.instance);
  if (line.resumedAt === null) await advance(tx, agent, line, report, at);
}

export function acknowledgeHalt(store: Store, { name }: AgentCaller, haltId: string, report: Report): Promise<void> {
  // Waiting for the ledger is no part of the time that the instance took.
  const at = store.now();
  return store.writer.writeGrouped(`${name}\nacks`, (tx) => appendReport(tx, name, haltId, report, at));
}

/** An instance with a stream is expected to acknowledge, so being refused says nothing new about it. */
export async function noteRefusal(tx: Tx, halt: HaltInForce, agent: string, instance = ""): Promise<void> {
  const id = idOf(agent, instance);
  const known = await findLine(tx, halt.id, id);
  if (known?.retiredAt === null && (known.blockedAt ?? known.stoppingAt ?? known.stoppedAt) !== null) return;
  const line = known ?? (await newLine(tx, halt.id, id, tx.now));
  // The refused step is the ledger's record of this.
  if (!(await hasStream(tx, id))) return saveLine(tx, { ...revived(line), blockedAt: line.blockedAt ?? tx.now });
  // An instance that is new to a halted run stays off the receipt: it holds no permit there, and would never answer.
  if (known || partCovered(halt, agent) === "all") saveLine(tx, revived(line));
}

/** Puts an agent whose traces come under a halt on the receipt. It was refused nothing. */
export async function noteTraces(tx: Tx, halt: HaltInForce, agent: string): Promise<void> {
  const id = idOf(agent, TRACES_INSTANCE);
  const known = await findLine(tx, halt.id, id);
  if (known?.retiredAt !== null) saveLine(tx, revived(known ?? (await newLine(tx, halt.id, id, tx.now))));
}

/** Puts an instance that opens its stream during a halt on the receipt, where it is silent until it answers. */
export async function noteArrival(tx: Tx, agent: string, instance: string): Promise<void> {
  const id = idOf(agent, instance);
  for (const halt of (await tx.view(haltsView)).over([{ agent }])) {
    const line = (await findLine(tx, halt.id, id)) ?? (await newLine(tx, halt.id, id, tx.now));
    // An answer stays with the process that gave it, even if another has taken its name.
    saveLine(tx, revived(line.stoppedAt === null ? { ...line, labels: await labelsOf(tx, id) } : line));
  }
}
