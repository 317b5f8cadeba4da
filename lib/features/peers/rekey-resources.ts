import type { Db, Entry, ResourceMove } from "@/lib/base/db/types";
import { textOf } from "@/lib/base/json";
import { fromStored } from "@/lib/base/parse";
import { decodeStep } from "@/lib/features/runs/step-entry";
import type { Keys } from "@/lib/ledger/keyring";
import { parseLeaf } from "@/lib/ledger/leaf";
import { resourcePoint } from "@/lib/rules/inversion/contest";
import { noteOf } from "@/lib/rules/inversion/note";
import { withIntegersRestored } from "@/lib/rules/large-integers";
import type { PastStep } from "@/lib/rules/run/history";
import { forgetChoices } from "./erase-choices";
import { resourceDigest, resourceIn } from "./read-step";
import { recentDecisions } from "./recent-decisions";

/** None for a value that was masked or not stored. Under its old digest, it would make a favourite look rare. */
function digestIn(keys: Keys, call: Entry, argument: string): string | undefined {
  const { content } = decodeStep(call);
  const value = content ? resourceIn(withIntegersRestored(content).step.args, argument) : undefined;
  return value === undefined || textOf(value).includes("*")
    ? undefined
    : resourceDigest(keys.keyFor("resource"), value);
}

const entryAt = (db: Db, seq: number) => db.entry.findUniqueOrThrow({ where: { seq } });

async function rekeyMove(db: Db, keys: Keys, { point, agent, seq }: ResourceMove): Promise<void> {
  const { runId, tool = "", facts } = decodeStep(await entryAt(db, seq)).leaf;
  // An act that has a decision leaves the arguments to it.
  const decisions = await db.entry.findMany({ where: { runId, stage: "decide" }, select: { seq: true, leaf: true } });
  const call = decisions.find(({ leaf }) => parseLeaf(leaf).step === facts?.decision)?.seq ?? seq;
  const argument = point.slice(resourcePoint(tool, "").length - 1, -1);
  const [where, resource] = [{ point, agent }, digestIn(keys, await entryAt(db, call), argument)];
  if (resource) await db.resourceMove.updateMany({ where, data: { resource } });
  else await db.resourceMove.deleteMany({ where });
}

async function rekeyDecision(db: Db, keys: Keys, seq: number): Promise<void> {
  const entry = await entryAt(db, seq);
  const notes = fromStored<PastStep["notes"]>(entry.notes ?? "{}");
  const note = noteOf({ notes });
  if (!note.resources) return;
  note.resources = note.resources.flatMap(([argument]) => {
    const digest = digestIn(keys, entry, argument);
    return digest ? [[argument, digest]] : [];
  });
  await db.entry.update({ where: { seq }, data: { notes: JSON.stringify(notes) }, select: { seq: true } });
}

/** After the secret is lost, makes the digests of recent resources again from the stored calls, and the habits from those. */
export async function rekeyResources(db: Db, keys: Keys): Promise<void> {
  for (const move of await db.resourceMove.findMany()) await rekeyMove(db, keys, move);
  const watched = await db.point.findMany({ where: { point: { endsWith: ")" } }, select: { agent: true } });
  for (const agent of new Set(watched.map((point) => point.agent))) {
    const decisions = [...(await recentDecisions(db, agent)).values()].flat();
    for (const seq of new Set(decisions.map((decision) => decision.seq))) await rekeyDecision(db, keys, seq);
    await forgetChoices(db, agent);
  }
}
