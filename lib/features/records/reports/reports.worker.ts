import { defineReads, type Source } from "@/lib/features/reader/reads";
import type { ReportQuery } from "./format";
import { writeReport } from "./write-report";

/** It needs `nameLedger` to have run, since the reader cannot write. */
export default defineReads("reports", {
  report: async ({ db, settings }: Source, query: ReportQuery) => writeReport(db, settings, query),
});
