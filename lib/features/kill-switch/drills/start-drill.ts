import { newId } from "@/lib/base/ids";
import { conflict } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { appendHalt, resolveScope } from "@/lib/features/kill-switch/halts/start-halt";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { alertAbout, resolveAlertsAbout } from "./alerts";
import type { Drill } from "./answers";
import { decodeDrill, drillIn, record } from "./drill";
import { obstacleTo } from "./obstacles";
import type { Plan } from "./plan";

type Candidate = Plan & { id?: string };

async function requireClearWay(tx: Tx, drill: Candidate): Promise<void> {
  const obstacle = await obstacleTo(tx, drill);
  if (obstacle === "real_halt")
    throw conflict(
      "halt_in_force",
      "A real halt is in force. It covers what this drill would test, or began within the last hour.",
    );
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
