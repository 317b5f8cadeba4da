import { conflict } from "@/lib/base/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { resolveAlertsAbout } from "./alerts";
import { drillById, drillIn, record } from "./drill";
import { ENDED_STATES } from "./vocabulary";

const MAX_ENTRIES_PER_DRILL = 500;

export function addNote(store: Store, actor: Actor, id: string, note: string) {
  return store.writer.write(async (tx) => {
    await drillById(tx.db, id);
    if ((await tx.db.drillEntry.count({ where: { drillId: id } })) >= MAX_ENTRIES_PER_DRILL)
      throw conflict("too_many_notes", `A drill's record takes notes up to ${MAX_ENTRIES_PER_DRILL} entries.`);
    return record(tx, { kind: "drill.noted", actor, facts: { id } }, { content: { note } });
  });
}

/** Says that a person has read the report. It never changes the verdict. */
export function signOff(store: Store, actor: Actor, id: string, note?: string) {
  return store.writer.write(async (tx) => {
    const { state, signedOffAt } = await drillIn(tx.db, id, ENDED_STATES, "signed off");
    if (signedOffAt !== null) throw conflict("drill_signed_off", "This drill is already signed off.");
    await resolveAlertsAbout(tx, id);
    const content = note === undefined ? undefined : { note };
    const change = { signedOffAt: tx.now, signedOffBy: actor };
    return record(tx, { kind: "drill.signed_off", actor, facts: { id, state } }, { content, change });
  });
}
