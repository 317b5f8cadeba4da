import { readLines, readText } from "@/lib/base/files/read";
import { print, printable } from "@/lib/base/printable";
import { setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { toIso } from "@/lib/base/time";
import { BUNDLE_FORMAT, verifyBundle } from "@/lib/features/records/evidence-bundle";
import { readOpening } from "@/lib/features/records/long-json";
import { opensPeriod, verifyPeriod } from "@/lib/features/records/period";
import { isReport, verifyPage, verifyReport } from "@/lib/features/records/reports/verify-report";
import { findSigner } from "@/lib/features/records/signing-key";
import { noteIn, parseCheckpoint } from "@/lib/ledger/checkpoint";
import { notVerifiable, verifyExport } from "@/lib/ledger/export";
import type { ReadEntry } from "@/lib/ledger/read";
import { isSignedBy, type NoteKey, parseVerifierKey } from "@/lib/ledger/signed-note";
import { LedgerFault, type Verified } from "@/lib/ledger/verify";
import { verifyStore } from "@/lib/ledger/verify-store";
import { EXIT } from "./exit";
import { withLocalStore } from "./local-store";
import { progressReporter } from "./progress";

const MAX_SHOWN_DETAIL = 300;

export interface VerifyFlags {
  checkpoint?: string[];
  key?: string;
}

async function readCheckpoints(paths: string[], key: NoteKey | undefined) {
  const notes = await Promise.all(paths.map(async (path) => noteIn(await readText(path))));
  return notes.map((note, index) => {
    const checkpoint = parseCheckpoint(note);
    if (key && !isSignedBy(note, key))
      throw new LedgerFault(`The checkpoint in ${paths[index]} is not signed by the key ${key.name}.`);
    return checkpoint;
  });
}

function describeEntry({ leaf, content }: ReadEntry<unknown>): string {
  const { seq, at, kind, actor, instance, stage, tool, outcome, facts, contentDigest } = leaf;
  const withheld = content === null && contentDigest !== undefined && "(content erased or withheld)";
  const detail =
    kind === "step" ? [stage, tool, outcome] : [JSON.stringify(facts), content !== null && JSON.stringify(content)];
  const text = [actor, instance, ...detail, withheld].filter(Boolean).join(" ");
  return printable(
    `${seq} ${toIso(at)} ${kind} ${text.length > MAX_SHOWN_DETAIL ? `${text.slice(0, MAX_SHOWN_DETAIL)}…` : text}`,
  );
}

function reportKey(key: NoteKey | undefined, verifierKey: string): void {
  const advice = `The key came from the file itself. Compare it with the server's, or pass that as --key: ${verifierKey}`;
  if (!key) print(advice);
}

async function reportBundle(lines: AsyncGenerator<string>, key: NoteKey | undefined, flags: VerifyFlags) {
  if (flags.checkpoint)
    throw setupProblem(
      "bad_use",
      "Evidence holds its own checkpoint. To compare histories, give this file as --checkpoint for the store or an export.",
    );
  const { entries, size, root, verifierKey } = await verifyBundle(lines, describeEntry, key);
  for (const entry of entries) console.log(entry);
  console.log(`Verified ${entries.length} entries against a signed checkpoint of ${size}. Root: ${root}`);
  reportKey(key, verifierKey);
}

const countOf = (entries: number, erased: number): string =>
  `${entries} entries${erased > 0 ? `, ${erased} with content erased on the record` : ""}`;

function reportPeriod(period: Awaited<ReturnType<typeof verifyPeriod>>, key: NoteKey | undefined): void {
  const { from, to, first, last, erased, size, root, verifierKey } = period;
  const until = to === undefined || last === size ? "the export" : toIso(to);
  console.log(`Verified ${countOf(last - first + 1, erased)}, against a signed checkpoint of ${size}. Root: ${root}`);
  console.log(
    `They are the ledger's unbroken stretch from ${from === undefined ? "its start" : toIso(from)} to ${until}.`,
  );
  reportKey(key, verifierKey);
}

function printVerdict({ verdict, verifierKey }: { verdict: string[]; verifierKey: string }, key?: NoteKey): void {
  for (const line of verdict) print(line);
  reportKey(key, verifierKey);
}

function reportLedger({ size, root, erased }: Verified, checkpoints: number, key: NoteKey | undefined): void {
  console.log(`Verified ${countOf(size, erased)}. Root: ${root}`);
  if (checkpoints === 0)
    console.error(
      "A history rewritten as a whole would also pass. Add --checkpoint to compare with one kept elsewhere.",
    );
  else
    console.log(
      `The ledger grew from each checkpoint given. ${key ? `They are signed by ${key.name}.` : "Their signatures were not checked: add --key."}`,
    );
}

async function verifyOrThrow(file: string | undefined, flags: VerifyFlags): Promise<void> {
  const keyText =
    flags.key ?? (file === undefined && flags.checkpoint ? findSigner(readSettings())?.verifierKey : undefined);
  const key = keyText === undefined ? undefined : parseVerifierKey(keyText);
  const checkpoints = await readCheckpoints(flags.checkpoint ?? [], key);
  const options = { checkpoints, onProgress: progressReporter("Verified") };
  if (file === undefined)
    return reportLedger(await withLocalStore(({ db }) => verifyStore(db, options)), checkpoints.length, key);

  const lines = readLines(file);
  let first: string = (await lines.next()).value ?? "";
  async function* all() {
    yield first;
    yield* lines;
  }
  if (first.startsWith("<")) return printVerdict(await verifyPage(all(), { ...options, key }), key);
  // A formatter leaves the opening brace of evidence or a report alone on its line.
  const wasFormatted = first.trim() === "{";
  if (wasFormatted) first = (await readOpening(all())).json;
  if (isReport(first)) return printVerdict(await verifyReport(all(), { ...options, key }), key);
  if (wasFormatted || first.startsWith(`{"format":"${BUNDLE_FORMAT}"`)) return reportBundle(all(), key, flags);
  if (/^"?seq"?[,;\t]/.test(first)) throw notVerifiable("This file is CSV, which has no hashes.");
  if (opensPeriod(first)) return reportPeriod(await verifyPeriod(first, lines, { ...options, key }), key);
  reportLedger(await verifyExport(all(), options), checkpoints.length, key);
}

export async function verify(file: string | undefined, flags: VerifyFlags): Promise<void> {
  try {
    await verifyOrThrow(file, flags);
  } catch (error) {
    if (!(error instanceof LedgerFault)) throw error;
    print(`Verification failed. ${error.message}`);
    process.exitCode = EXIT.failed;
  }
}
