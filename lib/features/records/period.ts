// The export of a period: a stretch of the ledger, with the proof that it is all there and unchanged.

import { z } from "zod";
import { type Head, readHead } from "@/lib/base/db/head";
import type { Db } from "@/lib/base/db/types";
import { canonicalJson, readJsonOr } from "@/lib/base/json";
import { invalid, setupProblem } from "@/lib/base/problem";
import { toIso } from "@/lib/base/time";
import { grewFrom, parseCheckpoint } from "@/lib/ledger/checkpoint";
import { erasuresBetween } from "@/lib/ledger/entry-store";
import { ErasureAudit } from "@/lib/ledger/erasures";
import { entryJson, exportedLineSchema, readOr, storedFormOf } from "@/lib/ledger/export";
import type { EntryKind } from "@/lib/ledger/kinds";
import { parseLeaf } from "@/lib/ledger/leaf";
import { loadPeaks } from "@/lib/ledger/load-frontier";
import { Frontier, hashLeaf, peakPositions } from "@/lib/ledger/merkle";
import { consistencyProof, fromBase64, inBase64, inclusionProof, verifyInclusion } from "@/lib/ledger/proofs";
import { walkStretch } from "@/lib/ledger/read";
import { isSignedBy, type NoteKey, parseVerifierKey } from "@/lib/ledger/signed-note";
import { entryFault, LedgerFault, Verifier, type VerifyOptions } from "@/lib/ledger/verify";
import { type LedgerFilter, stretchOf } from "./search";
import { signHead } from "./sign-head";
import type { KeySettings } from "./signing-key";

export type Period = Pick<LedgerFilter, "from" | "to">;

const hashesField = z.array(z.base64().transform(fromBase64));
const timeField = z.iso.datetime().transform(Date.parse).optional();

const periodSchema = z.strictObject({
  from: timeField,
  to: timeField,
  first: z.int().min(1),
  last: z.int().min(0),
  /** The leaves on either side, whose times show that the period leaves nothing out. */
  before: z.looseObject({}).optional(),
  after: z.looseObject({}).optional(),
  /** Of the tree that ends ahead of `before`. */
  peaks: hashesField,
  /** From the tree that ends with `after`, or with the last entry, to the checkpoint. */
  consistency: hashesField,
  checkpoint: z.string(),
  verifierKey: z.string(),
});

/** What may follow the entries: the erasures that came after the period, and a checkpoint that covers those. */
const laterSchema = z.union([
  z.strictObject({ checkpoint: z.string(), consistency: hashesField }),
  z.strictObject({ erasure: z.looseObject({ seq: z.int() }), proof: hashesField }),
]);

async function leafAt(db: Db, seq: number) {
  return parseLeaf((await db.entry.findUniqueOrThrow({ where: { seq }, select: { leaf: true } })).leaf);
}

async function* erasuresAfter(db: Db, position: number, size: number) {
  for (let after = position; after < size; ) {
    const leaves = await erasuresBetween(db, after, size);
    yield* leaves;
    after = leaves.at(-1)?.seq ?? size;
  }
}

/** Whatever can refuse does so before the first line, which a download needs to answer with an error. */
export async function exportPeriod(db: Db, settings: KeySettings, { from, to }: Period) {
  if (from !== undefined && to !== undefined && from > to) throw invalid("from", "must not be later than `to`");
  const { checkpoint, verifierKey, size } = await signHead(db, settings);
  const { first, last } = await stretchOf(db, { from, to }, size);
  const period = {
    from: from === undefined ? undefined : toIso(from),
    to: to === undefined ? undefined : toIso(to),
    first,
    last,
    before: first > 1 ? await leafAt(db, first - 1) : undefined,
    after: last < size ? await leafAt(db, last + 1) : undefined,
    peaks: inBase64(await loadPeaks(db, Math.max(0, first - 2))),
    consistency: inBase64(await consistencyProof(db, Math.min(last + 1, size), size)),
    checkpoint,
    verifierKey,
  };

  async function* lines(): AsyncGenerator<string> {
    const audit = new ErasureAudit();
    if (first > last) yield `${JSON.stringify({ period })}\n`;
    for await (const page of walkStretch(db, first, last)) {
      for (const row of page)
        if (row.content === null || row.kind !== ("step" satisfies EntryKind))
          audit.add(parseLeaf(row.leaf), row.content);
      yield page
        .map((row) => `${entryJson(row, { hashes: row.hashes, period: row.seq === first ? period : undefined })}\n`)
        .join("");
    }
    const missing = audit.unexplained();
    if (missing.length === 0) return;
    // Content can be erased while the period is being read, and so after its checkpoint.
    const latest = (await readHead(db)).size > size ? await signHead(db, settings) : { checkpoint, size };
    if (latest.size > size) {
      const consistency = inBase64(await consistencyProof(db, size, latest.size));
      yield `${JSON.stringify({ checkpoint: latest.checkpoint, consistency })}\n`;
    }
    const runs = new Set(missing.map(({ runId }) => runId));
    let expiredUpTo = 0;
    const newest = missing.at(-1)?.seq ?? 0;
    for await (const erasure of erasuresAfter(db, last, latest.size)) {
      if (erasure.kind === "content.erased" && !runs.has(erasure.runId)) continue;
      if (erasure.kind === "content.expired") {
        expiredUpTo = erasure.facts.upTo;
        if (expiredUpTo < first) continue;
      }
      const proof = inBase64(await inclusionProof(db, erasure.seq - 1, latest.size));
      yield `${JSON.stringify({ erasure, proof })}\n`;
      if (expiredUpTo >= newest) return;
    }
  }
  return lines();
}

const entrySchema = exportedLineSchema.omit({ head: true });
const openingSchema = z.looseObject({ period: z.looseObject({}) });

export function opensPeriod(line: string): boolean {
  return openingSchema.safeParse(readJsonOr(line, undefined)).success;
}

function signedHead(note: string, key: NoteKey): Head {
  if (!isSignedBy(note, key)) throw new LedgerFault("The file's checkpoint is not signed by the key.");
  return parseCheckpoint(note);
}

/** Without a key from elsewhere, it shows only that the file agrees with the key inside it. */
export async function verifyPeriod(
  opening: string,
  rest: AsyncIterable<string> | Iterable<string>,
  { checkpoints = [], onProgress, key: trustedKey }: VerifyOptions & { key?: NoteKey } = {},
) {
  const badProof = () => new LedgerFault("The proof that the period begins with was changed.");
  const { period: given, ...firstEntry } = readOr(openingSchema, opening, badProof);
  const { from, to, first, last, before, after, peaks, ...period } = readOr(periodSchema, given, badProof);
  const key = trustedKey ?? parseVerifierKey(period.verifierKey);
  const signed = signedHead(period.checkpoint, key);
  const [start, end] = [Math.max(0, first - 2), Math.min(last + 1, signed.size)];
  const framed = first > 1 === (before !== undefined) && last < signed.size === (after !== undefined);
  if (!framed || first > last + 1 || last > signed.size || peaks.length !== peakPositions(start).length)
    throw badProof();

  const isWithin = ({ size }: Head) => size >= start && size <= end;
  const verifier = new Verifier(checkpoints.filter(isWithin), new Frontier(start, peaks));
  if (before && verifier.addLeaf(canonicalJson(before)).at >= (from ?? Number.NEGATIVE_INFINITY))
    throw entryFault(first - 1, "was removed: it is within the period");

  let latest = signed;
  function take(line: string | object): void {
    if (verifier.size < last) {
      const unreadable = () => entryFault(verifier.size + 1, "was removed, or its line is not an exported entry");
      const entry = readOr(entrySchema, line, unreadable);
      verifier.add({ ...storedFormOf(entry), hashes: entry.hashes });
      onProgress?.(verifier.size - first + 1, last - first + 1);
      return;
    }
    const later = readOr(laterSchema, line, () => new LedgerFault("A line was added after the period's entries."));
    if ("checkpoint" in later) {
      const head = signedHead(later.checkpoint, key);
      if (!grewFrom(latest, head, later.consistency))
        throw new LedgerFault("The file's later checkpoint did not grow from its first.");
      latest = head;
      return;
    }
    const [leaf, { seq }] = [canonicalJson(later.erasure), later.erasure];
    if (!verifyInclusion(seq - 1, latest.size, hashLeaf(leaf), later.proof, fromBase64(latest.root)))
      throw entryFault(seq, "was changed: its proof does not lead to the checkpoint's root");
    verifier.addLaterErasure(parseLeaf(leaf));
  }
  if (Object.keys(firstEntry).length > 0) take(firstEntry);
  for await (const line of rest) take(line);

  if (verifier.size < last) throw entryFault(verifier.size + 1, `was removed: the period reaches to entry ${last}`);
  if (after && verifier.addLeaf(canonicalJson(after)).at <= (to ?? Number.POSITIVE_INFINITY))
    throw entryFault(last + 1, "was removed: it is within the period");
  if (!grewFrom(verifier.head, signed, period.consistency))
    throw entryFault(end, "or one before it was rewritten: the entries do not lead to the checkpoint's root");
  const { erased } = verifier.finish(verifier.head);

  for (const kept of checkpoints.filter((checkpoint) => !isWithin(checkpoint))) {
    const same = [signed, latest].find(({ size }) => size === kept.size);
    if (!same) {
      const message = `The period agrees with its own checkpoint, of ${signed.size} entries, but cannot be compared with one of ${kept.size}. Give that checkpoint with the store or a whole export.`;
      throw setupProblem("checkpoint_outside_period", message);
    }
    if (same.root !== kept.root)
      throw new LedgerFault(
        `The history was rewritten up to entry ${kept.size}: it does not give the checkpoint's root.`,
      );
  }
  return { from, to, first, last, erased, size: signed.size, root: signed.root, verifierKey: period.verifierKey };
}
