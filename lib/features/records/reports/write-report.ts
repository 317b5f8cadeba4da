import type { Db } from "@/lib/base/db/types";
import { canonicalJson } from "@/lib/base/json";
import { readManifest } from "@/lib/base/package-root";
import { SECOND_MS, toIso } from "@/lib/base/time";
import { grewFrom } from "@/lib/ledger/checkpoint";
import { parseLeaf } from "@/lib/ledger/leaf";
import { loadPeaks } from "@/lib/ledger/load-frontier";
import { Frontier, hashLeaf } from "@/lib/ledger/merkle";
import { consistencyProof, fromBase64, inBase64, inclusionProof, verifyInclusion } from "@/lib/ledger/proofs";
import { isSimulated } from "@/lib/ledger/simulated";
import { entryFault, Verifier, type VerifyOptions } from "@/lib/ledger/verify";
import type { SignedHead } from "../answers";
import { stretchOf } from "../search";
import { signHead } from "../sign-head";
import { findOrCreateSigner, type KeySettings } from "../signing-key";
import { claimsOf } from "./claims";
import { entriesCited, MAX_LEAVES_UNASKED, REPORT_FORMAT, type Report, type ReportQuery } from "./format";
import { reportHalts } from "./halts";
import { renderPage } from "./page";
import { signPage, signText } from "./signature";
import { leafTexts } from "./store";
import { Tally } from "./tally";

/** A blank line goes ahead of the report this often, so that no proxy takes a long read for a dead one. */
const KEEP_ALIVE_MS = 10 * SECOND_MS;

async function provenEntry(db: Db, seq: number, { size, root }: SignedHead) {
  const { leaf = "" } = (await db.entry.findUnique({ where: { seq }, select: { leaf: true } })) ?? {};
  const proof = await inclusionProof(db, seq - 1, size);
  if (!verifyInclusion(seq - 1, size, hashLeaf(leaf), proof, fromBase64(root))) throw entryFault(seq, "was changed");
  return { seq, leaf: parseLeaf(leaf), proof: inBase64(proof) };
}

/** It hashes what it reads, and so signs no account of a period whose entries were changed in the store. */
export async function* writeReport(
  db: Db,
  settings: KeySettings,
  { from, to, format, complete }: ReportQuery,
  onProgress?: VerifyOptions["onProgress"],
): AsyncGenerator<string> {
  const [madeAt, head] = [Date.now(), await signHead(db, settings)];
  const { first, last } = await stretchOf(db, { from, to }, head.size);
  const [count, peaks] = [last - first + 1, await loadPeaks(db, first - 1)];
  // Before the long read, so that the receipts are of the same moment as the checkpoint.
  const halts = await reportHalts(db, first, last, madeAt);

  const period = { from: toIso(from), to: toIso(to), madeAt: toIso(madeAt) };
  const [tally, verifier] = [new Tally(period), new Verifier([], new Frontier(first - 1, peaks))];
  let spokeAt = performance.now();
  for await (const page of leafTexts(db, first, last)) {
    for (const text of page) tally.add(verifier.addLeaf(text));
    onProgress?.(verifier.size - first + 1, count);
    const isDue = performance.now() - spokeAt > KEEP_ALIVE_MS;
    if (isDue) spokeAt = performance.now();
    yield isDue ? "\n" : "";
  }
  const consistency = await consistencyProof(db, last, head.size);
  if (count > 0 && (verifier.size < last || !grewFrom(verifier.head, head, consistency)))
    throw entryFault(last, "or one before it was changed or removed");

  const holdsEveryLeaf = complete ?? count <= MAX_LEAVES_UNASKED;
  const report: Report = {
    ...period,
    version: readManifest().version,
    ledger: head.origin,
    simulated: await isSimulated(db),
    first,
    last,
    holdsEveryLeaf,
    ...claimsOf(count, holdsEveryLeaf, last === head.size),
    sections: tally.sections(),
    ...halts,
  };
  if (format === "summary") return yield JSON.stringify(report);
  const signer = findOrCreateSigner(settings);
  if (format === "html") return yield signPage(renderPage(report, head), signer);

  const entries = [];
  for (const seq of entriesCited(report, head.size)) {
    entries.push(await provenEntry(db, seq, head));
    yield "";
  }
  const { checkpoint, verifierKey } = head;
  const proofs = { peaks: inBase64(peaks), consistency: inBase64(consistency) };
  const signed = { format: REPORT_FORMAT, report, checkpoint, verifierKey, entries, ...proofs };
  yield `${JSON.stringify({ ...signed, signature: signText(canonicalJson(signed), signer) }).slice(0, -1)},"leaves":[`;
  let separator = "\n";
  for await (const page of holdsEveryLeaf ? leafTexts(db, first, last) : []) {
    yield separator + page.join(",\n");
    separator = ",\n";
  }
  yield "\n]}\n";
}
