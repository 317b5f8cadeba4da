import { z } from "zod";
import type { Head } from "@/lib/db/sql";
import type { Db } from "@/lib/db/types";
import { canonicalJson } from "@/lib/rules/json";
import { walkLedger } from "./read";
import { entryFault, type VerifiableEntry, type Verified, Verifier, type VerifyOptions } from "./verify";

/** The leaf and the content are canonical JSON already, so they go in as they are. */
export function entryJson({ seq, leaf, salt, content }: Omit<VerifiableEntry, "hashes">, more: object): string {
  return `{"seq":${seq},"leaf":${leaf},"content":${content},${JSON.stringify({ salt, ...more }).slice(1)}`;
}

/** JSON Lines. The first line also carries the head, so that a file which was cut short shows it. */
export async function* exportLedger(db: Db): AsyncGenerator<string> {
  let announced: Head | undefined;
  for await (const { head, page } of walkLedger(db)) {
    yield page
      .map(
        (row, index) =>
          `${entryJson(row, { hashes: row.hashes, head: index === 0 && head !== announced ? head : undefined })}\n`,
      )
      .join("");
    announced = head;
  }
}

/** `leaf` and `content` pass through untouched, so that every key of theirs is hashed. */
export const exportedEntryShape = {
  seq: z.int().min(1),
  leaf: z.unknown(),
  salt: z.string().nullable(),
  content: z.unknown(),
};

export const storedFormOf = ({ seq, leaf, salt, content }: z.infer<z.ZodObject<typeof exportedEntryShape>>) => ({
  seq,
  salt,
  leaf: canonicalJson(leaf),
  content: content == null ? null : canonicalJson(content),
});

const lineSchema = z.strictObject({
  ...exportedEntryShape,
  hashes: z.string(),
  head: z.object({ size: z.int(), root: z.string() }).optional(),
});

function parseLine(line: string, seq: number) {
  try {
    return lineSchema.parse(JSON.parse(line));
  } catch {
    throw entryFault(seq, "cannot be read: its line is not an exported entry");
  }
}

export async function verifyExport(
  lines: AsyncIterable<string> | Iterable<string>,
  { checkpoints, onProgress }: VerifyOptions = {},
): Promise<Verified> {
  const verifier = new Verifier(checkpoints);
  let head: Head | undefined;
  for await (const line of lines) {
    if (line.trim() === "") continue;
    const entry = parseLine(line, verifier.size + 1);
    head = entry.head ?? head;
    verifier.add({ ...storedFormOf(entry), hashes: entry.hashes });
    onProgress?.(verifier.size, head?.size ?? 0);
  }
  if (!head) throw entryFault(1, "is missing, or lacks the head that an export begins with");
  return verifier.finish(head);
}
