import { z } from "zod";
import { counts, seq } from "@/lib/base/answer-fields";

const keptSchema = z.object({
  code: z.enum([
    "open_reader",
    "database_files",
    "unerasable_entries",
    "other_runs",
    "conversation",
    "injection_marks",
    "alerts_sent",
    "record",
    "elsewhere",
  ]),
  message: z.string(),
  entries: z.array(seq).optional().describe("The ledger's entries that it is about, up to a hundred."),
});
export type Kept = z.infer<typeof keptSchema>;

export const erasureAnswerSchema = z.object({
  seq: seq.describe("The position of its first `content.erased` entry."),
  done: z.boolean().describe("False while SQLite's files still hold the text."),
  erased: z.int().describe("How many entries lost their content."),
  runs: z.int().describe("How many runs it covered, children included."),
  copies: counts("halts", "alerts", "draws", "peerActions").describe("The rows outside the ledger that lost text."),
  message: z.string().describe("All of the above, in a sentence."),
  kept: z.array(keptSchema).describe("What was not erased, and why."),
});
export type Erasure = z.infer<typeof erasureAnswerSchema>;
