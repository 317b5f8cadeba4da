import { toIso } from "@/lib/common/time";
import type { Db } from "@/lib/db/types";
import { entryJson, exportLedger } from "@/lib/ledger/export";
import { parseLeaf } from "@/lib/ledger/leaf";
import { toUsd } from "@/lib/rules/fields";
import { type FoundEntry, type LedgerFilter, scanLedger } from "./search";

/** Spreadsheets hold no more in a cell. */
const MAX_CELL_LENGTH = 32_000;
const COLUMNS = [
  "seq",
  "time",
  "kind",
  "actor",
  "agent",
  "run",
  "step",
  "stage",
  "tool",
  "outcome",
  "reason",
  "layer",
  "findings",
  "tokens",
  "usd",
  "content",
];

/** A leading apostrophe keeps a spreadsheet from reading text as a formula. */
export function csvCell(value: string | number | null | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = value.length > MAX_CELL_LENGTH ? `${value.slice(0, MAX_CELL_LENGTH)}… (cut short)` : value;
  return `"${/^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function csvRow({ leaf: text, content }: FoundEntry): string {
  const { seq, at, kind, actor, agent, run, step, stage, tool, outcome, reason, layer, findings, ...leaf } =
    parseLeaf(text);
  // A lapsed permit's usage is only an estimate, and its late act would count again.
  const usage = kind === "step" ? leaf.usage : undefined;
  const found = findings?.map(({ check, action }) => `${check}:${action}`).join(" ");
  const cells = [
    seq,
    toIso(at),
    kind,
    actor,
    agent,
    run,
    step,
    stage,
    tool,
    outcome,
    reason,
    layer,
    found,
    usage?.tokens,
    usage && toUsd(usage.microUsd),
    content,
  ];
  return `${cells.map(csvCell).join(",")}\r\n`;
}

/** With no filter, JSON Lines is the full export, which verifies. Anything else is an extract, newest first. */
export async function* downloadLedger(db: Db, format: "jsonl" | "csv", filter: LedgerFilter): AsyncGenerator<string> {
  const whole = format === "jsonl" && Object.values(filter).every((value) => value === undefined);
  // The byte-order mark tells Excel that this is UTF-8.
  if (format === "csv") yield `\uFEFF${COLUMNS.join(",")}\r\n`;
  const line = format === "csv" ? csvRow : (row: FoundEntry) => `${entryJson(row, { hashes: row.hashes })}\n`;
  for await (const part of whole ? exportLedger(db) : scanLedger(db, filter)) {
    yield typeof part === "string" ? part : part.rows.map(line).join("");
  }
}
