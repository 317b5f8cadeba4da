import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readLines } from "@/lib/base/files/read";
import { fromStored } from "@/lib/base/parse";
import { readTranscripts, type Transcript } from "@/lib/formats/transcripts/read-transcripts";

export async function rowsOf<Row>(path: string): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const text of readLines(path)) rows.push(fromStored(text));
  return rows;
}

/** The runs in every file of `transcripts/` whose name begins with `prefix`. */
export async function transcriptsIn(dataFolder: string, prefix = ""): Promise<Transcript[]> {
  const folder = join(dataFolder, "transcripts");
  const files = readdirSync(folder).filter((name) => name.startsWith(prefix) && name.endsWith(".jsonl"));
  const transcripts: Transcript[] = [];
  for await (const transcript of readTranscripts(files.toSorted().map((name) => join(folder, name)))) {
    if (transcript.fault !== undefined) throw new Error(transcript.fault);
    transcripts.push(transcript);
  }
  return transcripts;
}

export const succeeded = ({ record }: Transcript): boolean => record.success === true;

/** The tools that change something, from the benchmarks' tool lists. Checksix's own lexicon plays no part. */
export const WRITES =
  /^(?:book_|cancel_|update_|send_|modify_|return_|exchange_|enable_|disable_|refuel_|resume_|suspend_|write|create|add_|edit|move_|copy_|save|convert|delete|excel_write|insert|generate)/;
