// What a report is asked with, and what it holds. Browsers load this file too.

import { z } from "zod";
import { DAY_MS } from "@/lib/base/time";
import { formatCount } from "@/lib/base/words";

export const REPORT_FORMAT = "checksix-report/1";

/** Up to this many entries, a report holds every leaf without being asked. That is about 20 MB. */
export const MAX_LEAVES_UNASKED = 50_000;

/** A date stands for the whole of that day in UTC, so each end takes its own moment of it. */
const timeField = (intoDayMs: number) =>
  z.union(
    [
      z.iso.datetime({ offset: true }).transform(Date.parse),
      z.iso.date().transform((date) => Date.parse(date) + intoDayMs),
    ],
    "must be a date such as 2026-01-01, or a time with its zone such as 2026-01-01T00:00:00Z",
  );

export const reportQuerySchema = z
  .object({
    from: timeField(0),
    to: timeField(DAY_MS - 1),
    format: z.enum(["html", "json", "summary"]).default("html").describe("`summary` is JSON with no proof."),
    complete: z.stringbool().optional().describe("Whether it holds every leaf. By default a short period's does."),
  })
  .refine(({ from, to }) => from <= to, { path: ["from"], message: "must not be later than `to`" });
export type ReportQuery = z.infer<typeof reportQuerySchema>;

const time = z.iso.datetime();

const lineSchema = z.object({ at: time, text: z.string(), seq: z.int().optional(), reason: z.string().optional() });
export type Line = z.infer<typeof lineSchema>;

const tableSchema = z.object({
  title: z.string(),
  columns: z.array(z.string()),
  rows: z.array(z.array(z.union([z.string(), z.number()]))),
});
export type ReportTable = z.infer<typeof tableSchema>;

/** `total` counts the lines that were left out for length as well. */
const listSchema = z.object({ title: z.string(), total: z.int(), lines: z.array(lineSchema) });
export type ReportList = z.infer<typeof listSchema>;

const sectionSchema = z.object({
  id: z.string(),
  title: z.string(),
  note: z.string().optional(),
  figures: z.array(z.object({ label: z.string(), value: z.union([z.string(), z.number()]) })),
  tables: z.array(tableSchema),
  lists: z.array(listSchema),
});
export type Section = z.infer<typeof sectionSchema>;

export const reportSchema = z.object({
  from: time,
  to: time,
  madeAt: time,
  version: z.string(),
  ledger: z.string(),
  simulated: z.boolean(),
  /** The positions that the period spans. With no entry in it, `last` is the one before `first`. */
  first: z.int().min(1),
  last: z.int().min(0),
  holdsEveryLeaf: z.boolean(),
  proves: z.array(z.string()),
  doesNotProve: z.array(z.string()),
  /** They follow from the period's leaves alone. */
  sections: z.array(sectionSchema),
  /** They follow from the halts' receipts. */
  timesToStop: tableSchema,
  timelines: z.array(listSchema),
});
export type Report = z.infer<typeof reportSchema>;

export const leafSchema = z.looseObject({});
const hashes = z.array(z.base64());

export const reportFileSchema = z.object({
  format: z.literal(REPORT_FORMAT),
  report: reportSchema,
  checkpoint: z.string(),
  verifierKey: z.string(),
  entries: z.array(z.object({ seq: z.int(), leaf: leafSchema, proof: hashes })),
  peaks: hashes.describe("Of the tree that ends ahead of the period."),
  consistency: hashes.describe("From the tree that ends with the period to the checkpoint."),
  signature: z
    .string()
    .describe("A signed note with the SHA-256 of every other field but `leaves`, as canonical JSON."),
  leaves: z.array(leafSchema).describe("All of the period's, or none."),
});

export const linesOf = ({ lists }: Section): Line[] => lists.flatMap(({ lines }) => lines);

/** The entries that a report must prove: those that it cites, and the two just outside its period. */
export function entriesCited({ sections, timelines, first, last }: Report, size: number): number[] {
  const lines = [...sections.flatMap(linesOf), ...timelines.flatMap((timeline) => timeline.lines)];
  const cited = new Set([first - 1, last + 1, ...lines.flatMap(({ seq }) => seq ?? [])]);
  return [...cited].filter((seq) => seq >= 1 && seq <= size).sort((a, b) => a - b);
}

/** Receipts follow the ledger's own account of the halts, on pages and screens alike. */
export const sectionsShown = ({ sections, timesToStop }: Report): Section[] =>
  sections.map((section) => (section.id === "halts" ? { ...section, tables: [timesToStop] } : section));

export const describeLeftOut = ({ total, lines }: ReportList): string | undefined =>
  total > lines.length ? `These are the first ${formatCount(lines.length)} of ${formatCount(total)}.` : undefined;
