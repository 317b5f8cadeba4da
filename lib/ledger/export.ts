import { z } from "zod";
import type { Head } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { canonicalJson } from "@/lib/base/json";
import { setupProblem } from "@/lib/base/problem";
import { hashLeaf } from "./merkle";
import { walkLedger } from "./read";
import {
  checkedLeaf,
  entryFault,
  LedgerFault,
  type VerifiableEntry,
  type Verified,
  Verifier,
  type VerifyOptions,
} from "./verify";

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

export const exportedLineSchema = z.strictObject({
  ...exportedEntryShape,
  hashes: z.string(),
  head: z.object({ size: z.int(), root: z.string() }).optional(),
});

/** Reads a line of a file that is being verified, or a part of one that is parsed already. */
export function readOr<Shape>(schema: z.ZodType<Shape>, line: string | object, fault: () => LedgerFault): Shape {
  try {
    return schema.parse(typeof line === "string" ? JSON.parse(line) : line);
  } catch {
    throw fault();
  }
}

const parseLine = (line: string, seq: number) =>
  readOr(exportedLineSchema, line, () => entryFault(seq, "cannot be read: its line is not an exported entry"));

type Line = z.infer<typeof exportedLineSchema>;

/** All that can be checked of an entry that stands alone. */
function checkAlone(line: Line): void {
  const entry = storedFormOf(line);
  const hash = hashLeaf(entry.leaf);
  if (!hash.equals(Buffer.from(line.hashes, "base64").subarray(0, hash.length)))
    throw entryFault(line.seq, "was changed: it does not match its hash");
  checkedLeaf(entry);
}

export const notVerifiable = (what: string) =>
  setupProblem(
    "not_verifiable",
    `${what} It can be shown neither whole nor changed. To verify, download JSON Lines with no filter, or filtered by time alone.`,
  );

/** An extract has no head and runs newest first. Any other file that lacks a head has lost its first line. */
async function refuseExtract(first: Line, rest: AsyncIterable<string>): Promise<never> {
  let [previous, count] = [first, 1];
  checkAlone(first);
  for await (const text of rest) {
    const line = parseLine(text, previous.seq - 1);
    if (line.head || line.seq >= previous.seq)
      throw new LedgerFault(
        `The first line was removed or moved: entry ${first.seq} stands there, without the proof that an export begins with.`,
      );
    checkAlone(line);
    [previous, count] = [line, count + 1];
  }
  throw notVerifiable(
    `This file is an extract: each of its ${count} entries matches its own hash, but it has no proof.`,
  );
}

async function* notBlank(lines: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  for await (const line of lines) if (line.trim() !== "") yield line;
}

export async function verifyExport(
  given: AsyncIterable<string> | Iterable<string>,
  { checkpoints, onProgress }: VerifyOptions = {},
): Promise<Verified> {
  const [verifier, lines] = [new Verifier(checkpoints), notBlank(given)];
  let head: Head | undefined;
  for await (const line of lines) {
    const entry = parseLine(line, verifier.size + 1);
    head = entry.head ?? head;
    if (!head) return await refuseExtract(entry, lines);
    verifier.add({ ...storedFormOf(entry), hashes: entry.hashes });
    onProgress?.(verifier.size, head.size);
  }
  if (!head) throw notVerifiable("This file holds no entries.");
  return verifier.finish(head);
}
