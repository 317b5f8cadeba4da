import type { Db, Entry } from "@/lib/base/db/types";
import { toIso } from "@/lib/base/time";
import { entryJson, exportLedger } from "@/lib/ledger/export";
import { type Leaf, parseLeaf } from "@/lib/ledger/leaf";
import { pagesOf } from "@/lib/ledger/pages";
import { toUsd } from "@/lib/rules/fields";
import { type Summary, summarise } from "./entry-summaries";
import { exportPeriod } from "./period";
import { type LedgerFilter, scanLedger } from "./search";
import type { KeySettings } from "./signing-key";

type Format = "jsonl" | "csv";

/** Spreadsheets hold no more in a cell. */
const MAX_CELL_LENGTH = 32_000;

const AS_THEY_ARE = ["kind", "actor", "agent", "run", "step", "stage", "tool", "outcome", "reason", "layer"] as const;
const COLUMNS = ["seq", "time", ...AS_THEY_ARE, "findings", "tokens", "usd", "content", "person", "summary"];

/** A leading apostrophe keeps a spreadsheet from reading text as a formula. */
export function csvCell(value: string | number | null | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = value.length > MAX_CELL_LENGTH ? `${value.slice(0, MAX_CELL_LENGTH)}… (cut short)` : value;
  return `"${/^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function csvRow(leaf: Leaf, content: string | null, { person, summary }: Summary): string {
  // A lapsed permit's usage is only an estimate, and its late act would count again.
  const usage = leaf.kind === "step" ? leaf.usage : undefined;
  const found = leaf.findings?.map(({ check, action }) => `${check}:${action}`).join(" ");
  const fields = AS_THEY_ARE.map((name) => leaf[name]);
  const cells = [leaf.seq, toIso(leaf.at), ...fields, found, usage?.tokens, usage && toUsd(usage.microUsd), content];
  return `${[...cells, person, summary].map(csvCell).join(",")}\r\n`;
}

async function csvRows(db: Db, page: Pick<Entry, "leaf" | "content">[]): Promise<string> {
  const leaves = page.map(({ leaf }) => parseLeaf(leaf));
  const summaryOf = await summarise(db, leaves);
  return leaves.map((leaf, index) => csvRow(leaf, page[index]?.content ?? null, summaryOf(leaf))).join("");
}

async function* extractOf(db: Db, format: Format, filter: LedgerFilter): AsyncGenerator<string> {
  // The byte-order mark tells Excel that this is UTF-8.
  if (format === "csv") yield `\uFEFF${COLUMNS.join(",")}\r\n`;
  for await (const { rows } of scanLedger(db, filter)) {
    // Even with no match, so that a long search gives others their turn.
    yield "";
    const seqs = rows.map(({ seq }) => seq);
    for await (const page of pagesOf(db, seqs, "desc"))
      yield format === "csv"
        ? await csvRows(db, page)
        : page.map((row) => `${entryJson(row, { hashes: row.hashes })}\n`).join("");
  }
}

/** JSON Lines of the whole ledger, or of a period, verify. Anything else, and all that a limited person gets, is an extract, newest first. */
export async function downloadLedger(
  db: Db,
  settings: KeySettings,
  format: Format,
  filter: LedgerFilter,
): Promise<AsyncIterable<string>> {
  const { from, to, ...others } = filter;
  if (format === "csv" || db.$sight || Object.values(others).some((value) => value !== undefined))
    return extractOf(db, format, filter);
  return (from ?? to) === undefined ? exportLedger(db) : exportPeriod(db, settings, { from, to });
}
