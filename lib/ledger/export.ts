import { z } from "zod";
import { type Head, readHead } from "@/lib/db/sql";
import type { Db } from "@/lib/db/types";
import { canonicalJson } from "@/lib/rules/json";
import { pagesOfEntries } from "./read";
import { LedgerFault, type VerifiableEntry, Verifier } from "./verify";

const lineSchema = z.strictObject({
  seq: z.int(),
  leaf: z.looseObject({}),
  hashes: z.string(),
  salt: z.string().nullable(),
  content: z.unknown(),
  head: z.object({ size: z.int(), root: z.string() }).optional(),
});

/** The leaf and the content are canonical JSON already, so they go in as they are. */
function exportLine({ seq, leaf, hashes, salt, content }: VerifiableEntry, head?: Head): string {
  const rest = JSON.stringify({ hashes, salt, head }).slice(1);
  return `{"seq":${seq},"leaf":${leaf},"content":${content},${rest}\n`;
}

/** JSON Lines. The first line also carries the head, so that a file which was cut short shows it. */
export async function* exportLedger(db: Db): AsyncGenerator<string> {
  const head = await readHead(db);
  let first: Head | undefined = head;
  for await (const page of pagesOfEntries(db, head.size)) {
    for (const row of page) {
      yield exportLine(row, first);
      first = undefined;
    }
  }
}

function parseLine(line: string, seq: number) {
  try {
    const raw: z.infer<typeof lineSchema> = JSON.parse(line);
    lineSchema.parse(raw);
    return raw;
  } catch {
    throw new LedgerFault(seq, "cannot be read: its line is not an exported entry");
  }
}

export async function verifyExport(lines: AsyncIterable<string>): Promise<Head> {
  const verifier = new Verifier();
  let head: Head | undefined;
  for await (const line of lines) {
    if (line.trim() === "") continue;
    const entry = parseLine(line, verifier.size + 1);
    head ??= entry.head;
    const content = entry.content == null ? null : canonicalJson(entry.content);
    verifier.add({ ...entry, leaf: canonicalJson(entry.leaf), content });
  }
  if (!head) throw new LedgerFault(1, "is missing, or lacks the head that an export begins with");
  return verifier.finish(head);
}
