import { z } from "zod";
import { conflict, notFound } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { Retirement } from "@/lib/features/kill-switch/halts/answers";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import { linesOfInstance, saveLine } from "@/lib/features/kill-switch/halts/receipt-lines";
import { type InstanceName, idOf, namesOf } from "@/lib/features/kill-switch/instances/identity";
import { removeInstance } from "@/lib/features/kill-switch/instances/presence";
import { isConnected, listInstances, silentInstances } from "@/lib/features/kill-switch/instances/store";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { noteField } from "@/lib/rules/fields";

const MAX_RETIRED_PER_WRITE = 200;
/** Nobody could be heard while the server was down, so instances get this long to come back. */
const GRACE_AFTER_START_MS = 30 * SECOND_MS;

export const retirementSchema = z.object({ reason: noteField });

async function retire(tx: Tx, actor: Actor, id: string, by: Retirement, reason?: string): Promise<number | undefined> {
  const lines = (await tx.view(haltsView)).all.length === 0 ? [] : await linesOfInstance(tx, id);
  // A receipt keeps waiting for an instance that left with a permit open, so a person may retire it a second time.
  const vouches = by === "person" && lines.some(({ retiredBy }) => retiredBy !== "person");
  if (!(await removeInstance(tx, id)) && !vouches) return undefined;
  const { agent, instance } = namesOf(id);
  const { seq } = tx.append(
    { kind: "instance.retired", actor, agent, instance: instance || undefined, facts: { by } },
    { content: reason === undefined ? undefined : { reason } },
  );
  for (const line of lines) saveLine(tx, { ...line, retiredAt: tx.now, retiredBy: by });
  return seq;
}

export async function sayGoodbye(store: Store, { name, actor }: AgentCaller, instance: string): Promise<void> {
  await store.writer.writeGrouped(`${name}\nacks`, (tx) => retire(tx, actor, idOf(name, instance), "goodbye"));
}

export function retireInstance(store: Store, actor: Actor, { agent, instance }: InstanceName, reason: string) {
  return store.writer.write(async (tx) => {
    const [live] = await listInstances(tx.db, tx.now, { agent, instance, limit: 1 });
    if (live?.standing === "ready")
      throw conflict("instance_alive", "This instance is connected and answers probes. End its process instead.");
    const seq = await retire(tx, actor, idOf(agent, instance), "person", reason);
    if (seq === undefined) throw notFound("instance", instance);
    return { seq };
  });
}

/** For an agent that is being retired. One that is connected is still at work, and must not drop out of sight. */
export async function retireInstancesOf(tx: Tx, actor: Actor, agent: string, reason: string): Promise<void> {
  const instances = await tx.db.instance.findMany({ where: { agent }, take: MAX_RETIRED_PER_WRITE + 1 });
  if (instances.length > MAX_RETIRED_PER_WRITE)
    throw conflict(
      "too_many_instances",
      `${agent} has over ${MAX_RETIRED_PER_WRITE} instances. End them, and wait until they retire.`,
    );
  for (const { id, name } of instances)
    if (await isConnected(tx.db, id, tx.now))
      throw conflict("instance_alive", `The instance ${name} of ${agent} is still connected. End its process first.`);
  for (const { id } of instances) await retire(tx, actor, id, "person", reason);
}

export async function retireSilentInstances(store: Store, startedAt: number): Promise<void> {
  const now = store.now();
  if (now - startedAt < GRACE_AFTER_START_MS || (await silentInstances(store.db, now, 1)).length === 0) return;
  await store.writer.write(async (tx) => {
    for (const id of await silentInstances(tx.db, now, MAX_RETIRED_PER_WRITE))
      await retire(tx, "system:scheduler", id, "silence");
  });
}
