// What an erasure tells its caller: what went, and what did not.

import type { Db, Run } from "@/lib/base/db/types";
import { inBatchesOf } from "@/lib/base/lists";
import { fromStored } from "@/lib/base/parse";
import { plural } from "@/lib/base/words";
import { subjectOfKey } from "@/lib/features/alerts/alert";
import { expectKind } from "@/lib/ledger/leaf";
import type { Erasure, Kept } from "./answers";
import {
  countMarks,
  countOtherTurns,
  haltsAndReviewsOf,
  notesOnSharedFlags,
  orphanNotesAfter,
  orphansAmong,
  receiptsOfReport,
  ruleReasonsAround,
} from "./store";

/** A run that has only asked for a draw or reported a peer has no id yet. */
export type ErasedRun = Pick<Run, "agent" | "name"> & { id?: number };

const MAX_ENTRIES_NAMED = 100;
const RUNS_PER_SEARCH = 50;

const listed = (items: string[]): string => new Intl.ListFormat("en-GB").format(items);

export function describeErased({ erased, runs, copies }: Pick<Erasure, "erased" | "runs" | "copies">): string {
  const { halts, alerts, draws, peerActions } = copies;
  const parts = [
    `the content of ${plural(erased, "entry", "entries")} in ${plural(runs, "run")}`,
    halts > 0 && `the reasons given for ${plural(halts, "halt")}`,
    alerts > 0 && plural(alerts, "alert summary", "alert summaries"),
    draws > 0 && `the options of ${plural(draws, "draw")}`,
    peerActions > 0 && `the choices in ${plural(peerActions, "peer report")}`,
  ];
  return `Erased ${listed(parts.filter((part) => part !== false))}.`;
}

/** The draws and peer reports of these runs. */
async function choicesOf(db: Db, runs: ErasedRun[]) {
  const [draws, reports] = [[] as { seq: number }[], [] as { seq: number; contestId: number; state: string }[]];
  for (const some of inBatchesOf(RUNS_PER_SEARCH, runs)) {
    const where = { OR: some.map(({ agent, name }) => ({ agent, run: name })) };
    for (const draw of await db.draw.findMany({ where, select: { seq: true } })) draws.push(draw);
    const select = { seq: true, contestId: true, state: true };
    for (const report of await db.peerAction.findMany({ where, select })) reports.push(report);
  }
  return { draws, reports };
}

/** Version 0.1 wrote these with no `runId`: early draws and reports, releases, and notes on alerts. */
async function unerasableEntries(db: Db, ids: number[], choices: { seq: number }[]): Promise<number[]> {
  const seqs = choices.map(({ seq }) => seq);
  const [early, subjects] = [await orphansAmong(db, seqs), new Set(await haltsAndReviewsOf(db, ids))];
  if (subjects.size === 0) return early;
  const byHand = await db.alert.findMany({ where: { resolvedBy: { not: null } }, select: { id: true, key: true } });
  for (const { id, key } of byHand) if (subjects.has(subjectOfKey(key))) subjects.add(id);
  const firstRun = ids.reduce((least, id) => Math.min(least, id));
  const later = await orphanNotesAfter(db, firstRun);
  const about = later
    .map((leaf) => expectKind(leaf, "halt.released", "alert.resolved"))
    .filter(({ facts }) => subjects.has(facts.id));
  return [...early, ...about.map(({ seq }) => seq)];
}

/** Version 0.1 copied a report's choice into its receipt even where the decision was another run's. */
async function receiptsElsewhere(db: Db, reports: Awaited<ReturnType<typeof choicesOf>>["reports"]) {
  const found: number[] = [];
  for (const { seq, contestId, state } of reports) {
    if (state === "erased" || state === "unjudged") continue;
    const [receipt] = await receiptsOfReport(db, contestId, seq);
    if (receipt?.content && "anticipates" in fromStored<object>(receipt.content)) found.push(receipt.seq);
  }
  return found;
}

/** A finding quotes what its rule saw, and a model's reason may. The first run is the one that was named. */
async function rulesElsewhere(db: Db, [id]: number[]): Promise<number[]> {
  return id === undefined ? [] : ruleReasonsAround(db, await db.run.findUniqueOrThrow({ where: { id } }));
}

function ofEntries(code: Kept["code"], seqs: number[], why: string): Kept | false {
  const entries = seqs.toSorted((a, b) => a - b).slice(0, MAX_ENTRIES_NAMED);
  const more = seqs.length > MAX_ENTRIES_NAMED ? [`${seqs.length - MAX_ENTRIES_NAMED} more`] : [];
  const message = `The content of ${seqs.length === 1 ? "entry" : "entries"} ${listed([...entries.map(String), ...more])}. ${why}`;
  return seqs.length > 0 && { code, message, entries };
}

/** What most needs a person comes first. The last two hold for every erasure. */
export async function whatIsKept(
  db: Db,
  runs: ErasedRun[],
  { done, sentTo }: { done: boolean; sentTo: string[] },
): Promise<Kept[]> {
  const ids = runs.flatMap(({ id }) => id ?? []);
  const { draws, reports } = await choicesOf(db, runs);
  const turns = await countOtherTurns(db, ids);
  const { keepsErasedText } = db.$traits;
  const kept: (Kept | false)[] = [
    !done && {
      code: "open_reader",
      message:
        "The text is still in the database's files, because another program, such as a backup, is reading them. Checksix clears them as soon as it lets go. Erase again to confirm that.",
    },
    keepsErasedText !== undefined && { code: "database_files", message: keepsErasedText },
    ofEntries(
      "unerasable_entries",
      await unerasableEntries(db, ids, [...draws, ...reports]),
      "An earlier version filed it under no run, so the ledger would not verify without it.",
    ),
    ofEntries(
      "other_runs",
      [
        ...(await notesOnSharedFlags(db, ids)),
        ...(await receiptsElsewhere(db, reports)),
        ...(await rulesElsewhere(db, ids)),
      ],
      "It is filed under another run, and may speak of this one. It goes when that run is erased.",
    ),
    turns > 0 && {
      code: "conversation",
      message: `${plural(turns, "other turn")} of the same conversation, which may repeat its words. Erase again, with the whole conversation, to take them too.`,
    },
    (await countMarks(db, ids)) > 0 && {
      code: "injection_marks",
      message:
        "Short digests of the text that was flagged as an injection, so that the run cannot act on it. They go once the run has been quiet for a day.",
    },
    sentTo.length > 0 && {
      code: "alerts_sent",
      message: `Alerts with a halt's reason that went to ${listed(sentTo)}.`,
    },
    {
      code: "record",
      message:
        "The record: names of runs, steps and tools, times, sizes, verdicts, and the reason for this erasure. Later steps are recorded as usual.",
    },
    {
      code: "elsewhere",
      message:
        "Earlier backups and exports, what was sent to a feed, to Slack or to a model that a rule asked, and whatever people copied into a policy, or into a note about more than this run.",
    },
  ];
  return kept.filter((item) => item !== false);
}
