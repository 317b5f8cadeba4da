import { defineReads, type Source } from "@/lib/features/reader/reads";
import { downloadLedger } from "./download";
import { provableAmong, writeBundle } from "./evidence-bundle";
import { entriesOfDrill, entriesOfHalt, entryAlone } from "./evidence-subjects";
import type { LedgerFilter } from "./search";
import { signHead } from "./sign-head";
import { verifyLedger } from "./verification";

const evidence = async ({ db, settings }: Source, seqs: number[]) =>
  writeBundle(db, await signHead(db, settings), await provableAmong(db, seqs));

/** Those that sign need `nameLedger` to have run, since the reader cannot write. */
export default defineReads("downloads", {
  ledger: ({ db, settings }: Source, format: "jsonl" | "csv", filter: LedgerFilter) =>
    downloadLedger(db, settings, format, filter),
  verification: ({ db, settings }: Source, checkpoint?: string) => verifyLedger(db, settings, checkpoint),
  entry: async (source: Source, seq: number) => evidence(source, await entryAlone(source.db, seq)),
  halt: async (source: Source, id: string) => evidence(source, await entriesOfHalt(source.db, id)),
  drill: async (source: Source, id: string) => evidence(source, await entriesOfDrill(source.db, id)),
});
