// How the older part of a long run is stored: a summary for the checks, and an index to find its steps by id.
// Both derive from the ledger alone, so deleting a summary loses nothing. It is sealed, as some of its notes were.

import { deserialize, serialize } from "node:v8";
import { insertRows } from "@/lib/base/db/rows";
import type { Db, Entry } from "@/lib/base/db/types";
import { readManifest } from "@/lib/base/package-root";
import { sealText, unsealBytes } from "@/lib/base/sealing";
import { parseLeaf } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { storable } from "@/lib/rules/fields";
import { type Lapse, type PastStep, RunHistory, recollectionNames } from "@/lib/rules/run/history";
import { pastStepFromLeaf, pastStepOfTwin } from "./step-entry";
import { indexedEntries, summaryAfter } from "./store";
import { readNotes } from "./stored-notes";

export type PastRow = Pick<Entry, "leaf" | "notes">;

const PURPOSE = "run-summary";

let writtenBy: string | undefined;

/** Another release may recall other things, and a later Node may write what an earlier one cannot read. */
function format(): string {
  writtenBy ??= `${readManifest().version} ${serialize(null).toString("hex")}`;
  return `${writtenBy} ${recollectionNames()}`;
}

const stepKey = (id: string): string => `step ${id}`;
const actKey = (decision: string): string => `act ${decision}`;

export function eventOf(tx: Tx, { leaf: text, notes }: PastRow): PastStep | Lapse {
  const leaf = parseLeaf(text);
  if (leaf.kind === "step.repeated" || leaf.kind === "permit.replaced") return pastStepOfTwin(leaf);
  if (leaf.kind !== "step") return { seq: leaf.seq, lapsed: leaf.step ?? "" };
  return pastStepFromLeaf(leaf, readNotes(tx, notes));
}

/** The run's summary, if it reaches beyond `after`. */
export async function readSummary({ db, keyFor }: Tx, runId: number, after: number) {
  const row = await summaryAfter(db, runId, after, format());
  const data = row && unsealBytes(keyFor(PURPOSE), String(runId), row.data);
  if (!data) return undefined;
  return { history: new RunHistory(deserialize(data)), seq: row.seq, bytes: data.length };
}

/** `seq` is the position of the history's last entry. */
export async function writeSummary({ db, keyFor }: Tx, runId: number, seq: number, whole: RunHistory) {
  const keys = whole.plain.lapses.map(({ seq, lapsed }) => ({ runId, key: stepKey(lapsed), seq }));
  for (const { id, seq, decision } of whole.plain.steps) {
    keys.push({ runId, key: stepKey(id), seq });
    if (decision !== undefined) keys.push({ runId, key: actKey(decision), seq });
  }
  // Another core, or a summary that was since deleted, may have written the same rows.
  await insertRows(db, "RunIndex", keys, { key: ["runId", "key", "seq"] });
  const history = whole.summary();
  const data = serialize(history.plain);
  const sealed = sealText(keyFor(PURPOSE), String(runId), data);
  await insertRows(db, "RunSummary", [{ runId, seq, format: format(), data: sealed }], {
    key: ["runId"],
    replace: ["seq", "format", "data"],
  });
  return { history, seq, bytes: data.length };
}

/** What `RunHistory.restore` needs for these ids. */
export function readThreads(db: Db, runId: number, upTo: number, ids: string[]): Promise<PastRow[]> {
  // A quoted value is looked up as an id too, and may be text that no store takes.
  const possible = ids.filter(storable);
  return indexedEntries(db, runId, upTo, { all: possible.map(stepKey), latest: possible.map(actKey) });
}
