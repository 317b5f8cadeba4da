import { newId } from "@/lib/base/ids";
import { conflict } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { appendHalt, resolveScope } from "@/lib/features/kill-switch/halts/start-halt";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { agentsIn } from "@/lib/rules/scope";
import { alertAbout, resolveAlertsAbout } from "./alerts";
import type { Drill } from "./answers";
import { decodeDrill, drillIn, openDrillsView, record } from "./drill";
import type { Plan } from "./plan";

type Candidate = Plan & { id?: string };
type Obstacle = "real_halt" | "other_drill";

export const realHaltInForce = (halts: readonly { drillId: string | null }[]): boolean =>
  halts.some(({ drillId }) => drillId === null);

/** Agents that another drill has stopped already would pass this one without being tested. */
export async function obstacleTo(tx: Tx, { id, scope }: Candidate): Promise<Obstacle | undefined> {
  const { all: halts } = await tx.view(haltsView);
  if (realHaltInForce(halts)) return "real_halt";
  const roster = await tx.view(rosterView);
  const agents = new Set(agentsIn(scope, roster));
  const others = (await tx.view(openDrillsView)).filter((other) => other.id !== id && other.state !== "scheduled");
  const taken = [
    ...others.flatMap((other) => agentsIn(other.scope, roster)),
    ...halts.flatMap(({ taggedAgents }) => taggedAgents),
  ];
  return taken.some((agent) => agents.has(agent)) ? "other_drill" : undefined;
}

async function requireClearWay(tx: Tx, drill: Candidate): Promise<void> {
  const obstacle = await obstacleTo(tx, drill);
  if (obstacle === "real_halt")
    throw conflict("halt_in_force", "A drill does not start while a real halt is in force anywhere in the fleet.");
  if (obstacle) throw conflict("drill_under_way", "Another drill over some of these agents is under way.");
}

export async function createDrill(
  tx: Tx,
  plan: Plan,
  when: Pick<Drill, "dueAt"> & Partial<Pick<Drill, "scheduleId" | "occurrence" | "remindAt">>,
): Promise<Drill> {
  const data = { id: newId("drill"), seq: tx.nextSeq, plan: JSON.stringify(plan), state: "scheduled", postponed: 0 };
  return decodeDrill(await tx.db.drill.create({ data: { ...data, ...when } }));
}

async function fire(tx: Tx, actor: Actor, drill: Drill) {
  const { id, scope, deadlineMs, pagedAt } = drill;
  const reason = "Fire drill. It releases itself.";
  const { id: haltId } = await appendHalt(tx, actor, { scope, reason, drillId: id });
  const facts = { id, haltId, scope, deadlineMs, responseMs: pagedAt === null ? null : tx.now - pagedAt };
  const change = { state: "running", haltId, startedAt: tx.now, startedBy: actor, remindAt: null } as const;
  const { seq } = await record(tx, { kind: "drill.started", actor, facts }, { change });
  await resolveAlertsAbout(tx, id);
  return { id, seq, haltId };
}

async function page(tx: Tx, actor: Actor, drill: Drill) {
  const { id, scope, respondWithinMs } = drill;
  const change = { state: "paging", pagedAt: tx.now, remindAt: null } as const;
  const paged = await record(tx, { kind: "drill.paged", actor, facts: { id, scope, respondWithinMs } }, { change });
  await resolveAlertsAbout(tx, id);
  const minutes = Number((respondWithinMs / MINUTE_MS).toFixed(1));
  await alertAbout(tx, drill, {
    kind: "drill_page",
    severity: "critical",
    summary: `This is a drill. Open it and fire its halt over ${describeScope(scope)} within ${minutes} min. The ordinary kill switch is always real.`,
  });
  return paged;
}

export const begin = (tx: Tx, actor: Actor, drill: Drill) => (drill.mode === "paged" ? page : fire)(tx, actor, drill);

export function startDrill(store: Store, actor: Actor, plan: Plan) {
  const operation = async (tx: Tx) => {
    await resolveScope(tx, plan.scope);
    await requireClearWay(tx, plan);
    return begin(tx, actor, await createDrill(tx, plan, { dueAt: tx.now }));
  };
  // Urgent, as a real halt is: a drill must take the same path.
  return store.writer.write(operation, { urgent: true });
}

/** The on-call person's answer to a drill's page. */
export function fireDrill(store: Store, actor: Actor, id: string) {
  const operation = async (tx: Tx) => {
    const drill = await drillIn(tx.db, id, ["paging"], "fired");
    if (tx.now > (drill.pagedAt ?? 0) + drill.respondWithinMs)
      throw conflict("drill_page_expired", "The time to fire this drill has run out.");
    await requireClearWay(tx, drill);
    return fire(tx, actor, drill);
  };
  return store.writer.write(operation, { urgent: true });
}
