import { createHmac } from "node:crypto";
import { notFound } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { idOf } from "./identity";
import { markHeard } from "./presence";

export const PROBE_EVERY_MS = MINUTE_MS;

/** Signed, so that any core can tell that an answer is to a real probe without the store remembering each. */
export function probeIdAt(store: Store, at: number): string {
  return `probe_${at}_${createHmac("sha256", store.keyFor("probe")).update(String(at)).digest("hex").slice(0, 16)}`;
}

export async function acknowledgeProbe(core: Core, { name }: AgentCaller, id: string, instance: string): Promise<void> {
  const sentAt = Number(id.split("_")[1]);
  if (id !== probeIdAt(core, sentAt)) throw notFound("probe", id);
  // An old probe proves nothing about now.
  if (core.now() - sentAt > PROBE_EVERY_MS) return;
  await core.writer.writeGrouped(`${name}\nacks`, (tx) =>
    markHeard(tx, idOf(name, instance), { probedAt: null, answeredAt: tx.now }),
  );
  core.touches += 1;
}

/** Through the ledger, so that every core probes its streams. */
export const requestProbe = (store: Store, actor: Actor) =>
  store.writer.write((tx) => ({ seq: tx.append({ kind: "probe.requested", actor }).seq }));
