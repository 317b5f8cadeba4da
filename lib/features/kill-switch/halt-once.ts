// A form can be sent twice: by a double click, by going back, or after an answer that never came.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Halt } from "@/lib/base/db/types";
import { conflict, Problem } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import type { Actor } from "@/lib/ledger/leaf";
import { nameField } from "@/lib/rules/fields";
import { type NewHalt, newHaltSchema } from "./halts/start-halt";
import { flipSwitch } from "./kill-switch";

/** A store that hangs delays the halt by this much at most. */
const MAX_LOOK_UP_MS = 250;
const MAX_REMEMBERED = 1000;

export const haltRequestSchema = newHaltSchema.extend({ requestId: nameField.optional() });
type HaltRequest = NewHalt & { requestId: string };

/** The ids that this core knows to be recorded, for when its store cannot say. */
const recordedHere: Service<LRUCache<string, true>> = { create: () => new LRUCache({ max: MAX_REMEMBERED }) };

/** Every core derives the same one. A form that is changed and sent again asks for another halt. */
export const haltIdOf = ({ requestId, scope, reason }: HaltRequest): string =>
  `halt_${hash("sha256", JSON.stringify([requestId, scope, reason])).slice(0, 20)}`;

/** In words, if the halt stops less than it did. */
export function describeRelease({ releasedAt, releasedAgents }: Halt): string | undefined {
  if (releasedAt !== null)
    return `was released at ${new Date(releasedAt).toISOString().slice(0, 19).replace("T", " ")} UTC`;
  return releasedAgents === "[]" ? undefined : "was released for some of its agents";
}

/** Makes the halt that a request asks for, unless the same request has made it already. */
export async function haltOnce(core: Core, actor: Actor, request: HaltRequest): Promise<{ id: string; seq: number }> {
  const [id, recorded] = [haltIdOf(request), core.service(recordedHere)];
  const lookUp = () => core.db.halt.findUnique({ where: { id } }).catch(() => undefined);
  // Look first: if this request's halt was already released, flipping the switch again would briefly stop agents.
  let halt = await Promise.race([lookUp(), sleep(MAX_LOOK_UP_MS, undefined, { ref: false })]);
  if (!halt) {
    if (halt === undefined && recorded.has(id)) {
      const message =
        "This request made a halt before, and the store cannot say whether it is still in force. Halt again, as a new request, to be sure.";
      throw new Problem(503, "halt_state_unknown", message, { layer: "store" });
    }
    const lookedUp = halt === null;
    const flipped = await flipSwitch(core, actor, request, id);
    halt = lookedUp ? null : await lookUp();
    recorded.set(id, true);
    if (!halt) return flipped;
  }
  recorded.set(id, true);
  const release = describeRelease(halt);
  if (release)
    throw conflict(
      "halt_released",
      `This request made a halt before, which ${release}. A new request will halt again.`,
    );
  return { id, seq: halt.seq };
}

export const requestHalt = (core: Core, actor: Actor, { requestId, ...halt }: NewHalt & { requestId?: string }) =>
  requestId === undefined ? flipSwitch(core, actor, halt) : haltOnce(core, actor, { ...halt, requestId });
