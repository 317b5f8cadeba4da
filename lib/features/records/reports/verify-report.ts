// Checks a report with no store. Without a key from elsewhere, that shows only that it agrees with the key inside it.

import type { z } from "zod";
import { MAX_RECORD_LENGTH } from "@/lib/base/files/read";
import { canonicalJson, isObject, readJsonOr } from "@/lib/base/json";
import { readManifest } from "@/lib/base/package-root";
import { setupProblem } from "@/lib/base/problem";
import { grewFrom, parseCheckpoint } from "@/lib/ledger/checkpoint";
import { readOr } from "@/lib/ledger/export";
import type { Leaf } from "@/lib/ledger/leaf";
import { Frontier, hashLeaf, peakPositions } from "@/lib/ledger/merkle";
import { fromBase64, verifyInclusion } from "@/lib/ledger/proofs";
import { isSignedBy, type NoteKey, parseVerifierKey } from "@/lib/ledger/signed-note";
import { checkedLeaf, entryFault, LedgerFault, Verifier, type VerifyOptions } from "@/lib/ledger/verify";
import { tell } from "../entry-words";
import { closed, readOpening, restOfList } from "../long-json";
import { claimsOf } from "./claims";
import {
  entriesCited,
  leafSchema,
  linesOf,
  REPORT_FORMAT,
  type Report,
  reportFileSchema,
  type Section,
} from "./format";
import { requireSigned, signatureOfPage } from "./signature";
import { lineOf, Tally } from "./tally";

type Options = VerifyOptions & { key?: NoteKey };

const envelopeSchema = reportFileSchema.pick({ verifierKey: true, signature: true, leaves: true }).loose();
const signedSchema = reportFileSchema.omit({ signature: true, leaves: true });
type Signed = z.infer<typeof signedSchema>;

const notWhole = () => new LedgerFault("The file is not whole, or is not a report as Checksix writes it.");

const cannotCompare = (size: number) =>
  setupProblem(
    "checkpoint_outside_period",
    `This report cannot be compared with a checkpoint of ${size} entries. Give that checkpoint with the store or a whole export, and the report's JSON as a second --checkpoint.`,
  );

export function isReport(firstLine: string): boolean {
  const opening = readJsonOr(closed(firstLine), undefined);
  return isObject(opening) ? opening.format === REPORT_FORMAT : firstLine.startsWith(`{"format":"${REPORT_FORMAT}"`);
}

/** Returns the leaves that the report cites. Those on either side of the period show that it is cut no shorter. */
function checkCited({ report, entries }: Signed, size: number, root: string): Map<number, Leaf> {
  const leaves = new Map<number, Leaf>();
  for (const { seq, leaf, proof } of entries) {
    const text = canonicalJson(leaf);
    if (!verifyInclusion(seq - 1, size, hashLeaf(text), proof.map(fromBase64), fromBase64(root)))
      throw entryFault(seq, "was changed: its proof does not lead to the checkpoint's root");
    leaves.set(seq, checkedLeaf({ seq, leaf: text, salt: null, content: null }));
  }
  const missing = entriesCited(report, size).find((seq) => !leaves.has(seq));
  if (missing !== undefined) throw entryFault(missing, "was removed");
  const [before, after] = [leaves.get(report.first - 1), leaves.get(report.last + 1)];
  if (before && before.at >= Date.parse(report.from))
    throw entryFault(before.seq, "was left out: it is within the period");
  if (after && after.at <= Date.parse(report.to)) throw entryFault(after.seq, "was left out: it is within the period");
  return leaves;
}

/** Where the report differs from what its leaves give, if anywhere. */
function differenceIn({ sections, holdsEveryLeaf }: Report, cited: Map<number, Leaf>, tally: Tally) {
  if (holdsEveryLeaf) {
    const counted = tally.sections();
    const wrong = counted.find((section, index) => canonicalJson(section) !== canonicalJson(sections[index]));
    return wrong ? `The section "${wrong.title}"` : sections.length > counted.length && "The last section";
  }
  const wrong = sections.flatMap(linesOf).find((line) => {
    const leaf = cited.get(line.seq ?? 0);
    return !leaf || canonicalJson(line) !== canonicalJson(lineOf(leaf, tell(leaf)?.[1] ?? ""));
  });
  return wrong && `The line about entry ${wrong.seq}`;
}

/** The page is a file of its own, so the auditor needs these to hold it against. */
const describeFigures = ({ title, figures }: Section): string =>
  `${title}. ${figures.map(({ label, value }) => `${label}: ${value}`).join("; ")}.`;

export async function verifyReport(
  lines: AsyncGenerator<string>,
  { key: trusted, checkpoints = [], onProgress }: Options = {},
) {
  const opening = await readOpening(lines);
  const { signature, leaves, ...given } = readOr(envelopeSchema, opening.json, notWhole);
  const key = trusted ?? parseVerifierKey(given.verifierKey);
  requireSigned(canonicalJson(given), signature, key);
  const signed = readOr(signedSchema, given, notWhole);
  if (!isSignedBy(signed.checkpoint, key)) throw new LedgerFault("The report's checkpoint is not signed by the key.");
  const [{ report, peaks }, head] = [signed, parseCheckpoint(signed.checkpoint)];
  const { first, last, holdsEveryLeaf } = report;
  if (first > last + 1 || last > head.size || peaks.length !== peakPositions(first - 1).length) throw notWhole();
  const cited = checkCited(signed, head.size, head.root);

  const [count, end] = [last - first + 1, holdsEveryLeaf ? last : first - 1];
  const passedThrough = checkpoints.filter(({ size }) => end >= first && size >= first - 1 && size <= end);
  const [tally, verifier] = [
    new Tally(report),
    new Verifier(passedThrough, new Frontier(first - 1, peaks.map(fromBase64))),
  ];
  function take(leaf: object): void {
    if (verifier.size === end) throw new LedgerFault("A leaf was added after the period's.");
    const added = verifier.addLeaf(canonicalJson(leaf));
    try {
      tally.add(added);
    } catch {
      // Its hash is not judged until the end, so it may have any shape.
      throw entryFault(added.seq, "was changed: its facts are not those of its kind");
    }
    onProgress?.(verifier.size - first + 1, count);
  }
  for (const leaf of leaves) take(leaf);
  for await (const line of restOfList(opening, lines, notWhole)) take(readOr(leafSchema, line, notWhole));
  if (verifier.size < end) throw entryFault(verifier.size + 1, `was removed: the period reaches to entry ${last}`);
  if (end >= first && !grewFrom(verifier.head, head, signed.consistency.map(fromBase64)))
    throw entryFault(last, "or one before it was changed: the leaves do not lead to the checkpoint's root");

  for (const kept of checkpoints.filter((checkpoint) => !passedThrough.includes(checkpoint))) {
    if (kept.size !== head.size) throw cannotCompare(kept.size);
    if (kept.root !== head.root) throw new LedgerFault(`The history was rewritten up to entry ${kept.size}.`);
  }

  const difference = differenceIn(report, cited, tally);
  if (difference) {
    const { version } = readManifest();
    const advice = ` Version ${report.version} made the report, and this is ${version}, whose words may differ. Verify with that version.`;
    throw new LedgerFault(`${difference} does not follow from the ledger.${version === report.version ? "" : advice}`);
  }
  // In the verifier's own words, since the report's are the signer's.
  const { proves, doesNotProve } = claimsOf(count, holdsEveryLeaf, last === head.size);
  const verdict = [
    `Verified the report from ${report.from} to ${report.to}, against a signed checkpoint of ${head.size}. Root: ${head.root}`,
    ...report.sections.map(describeFigures),
    "It proves:",
    ...proves.map((claim) => `- ${claim}`),
    "It does not prove:",
    ...doesNotProve.map((claim) => `- ${claim}`),
  ];
  return { verdict, verifierKey: given.verifierKey };
}

export async function verifyPage(lines: AsyncIterable<string>, { key, checkpoints = [] }: Options = {}) {
  if (checkpoints[0]) throw cannotCompare(checkpoints[0].size);
  const page: string[] = [];
  let length = 0;
  for await (const line of lines) {
    length += line.length;
    if (length > MAX_RECORD_LENGTH) throw notWhole();
    page.push(line);
  }
  const { verifierKey, note } = signatureOfPage(page.pop() ?? "");
  const signer = key ?? parseVerifierKey(verifierKey);
  requireSigned(page.join("\n"), note, signer);
  if (parseVerifierKey(verifierKey).id !== signer.id) throw new LedgerFault("The page names another key than its own.");
  const verdict = [
    "Verified the page: no figure or line has changed since the holder of the key signed it.",
    "A page holds no entries. The proofs that it speaks of are in the same report made with --json, whose figures should be these.",
  ];
  return { verdict, verifierKey };
}
