import { z } from "zod";
import type { Db, Run } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf, positionField } from "@/lib/base/paging";
import { pagesOf } from "@/lib/ledger/pages";
import { decodeEntry } from "@/lib/ledger/read";
import { nameField } from "@/lib/rules/fields";
import { RULE_CHECK } from "@/lib/rules/finding-names";
import { ACTIONS, OUTCOMES, type Outcome, type Reason } from "@/lib/rules/vocabulary";
import { findingsOf, type StepContent } from "./step-entry";

export type RunSummary = Omit<Run, "outcome" | "haltReason"> & { outcome: Outcome; haltReason: Reason | null };

export const asRunSummary = (run: Run): RunSummary => run as RunSummary;

export const runFilterSchema = z.object({
  agent: nameField.optional(),
  /** The start of a run's id. */
  id: nameField.optional(),
  outcome: z.enum(OUTCOMES).optional(),
  state: z.enum(["halted"]).optional(),
  before: positionField.optional(),
});

/** A range, because an index serves it in both databases and no character in it is a wildcard. */
const beginningWith = (prefix: string) => ({ gte: prefix, lt: `${prefix}\u{10FFFF}` });

export async function listRuns(db: Db, { agent, id, outcome, state, before }: z.infer<typeof runFilterSchema>) {
  const gravest = outcome ?? (state && "halt");
  const matching = await db.run.findMany({
    where: {
      agent,
      // The second condition is that of a partial index, which is used only where it is spelled out.
      AND: gravest && gravest !== "proceed" ? [{ outcome: gravest }, { outcome: { not: "proceed" } }] : { outcome },
      name: id && beginningWith(id),
      haltReason: state && { not: null },
      id: { lt: before },
    },
    orderBy: { id: "desc" },
    take: PAGE_SIZE + 1,
    // Many runs may begin alike, and their ids can be sorted from the index alone.
    select: { id: true },
  });
  const runs = await db.run.findMany({ where: { id: { in: matching.map((run) => run.id) } }, orderBy: { id: "desc" } });
  return pageOf(runs.map(asRunSummary), (run) => run.id);
}

export const findingFilterSchema = z.object({
  agent: nameField.optional(),
  check: nameField.optional(),
  /** By default, all that did something or would have. */
  action: z.enum(ACTIONS).optional(),
  before: positionField.optional(),
});

type FindingFilter = z.infer<typeof findingFilterSchema> & { within?: { agent?: { in: string[] }; runId?: number } };

export type FindingRow = Awaited<ReturnType<typeof listFindings>>["rows"][number];

/** One row for each entry, with the gravest of its findings that the filter matches. */
export async function listFindings(db: Db, { agent, check, action, before, within }: FindingFilter) {
  const acting = action ? { action } : { OR: [{ action: { not: "shadow" } }, { wouldHave: { not: null } }] };
  const where = {
    agent,
    check: check === RULE_CHECK ? { startsWith: check } : check,
    seq: { lt: before },
    ...acting,
    ...within,
  };
  const groups = await db.finding.groupBy({
    by: "seq",
    where,
    _min: { position: true },
    orderBy: { seq: "desc" },
    take: PAGE_SIZE + 1,
  });
  const positions = new Map(groups.map(({ seq, _min }) => [seq, _min.position ?? 0]));
  const rows = [];
  for await (const page of pagesOf(db, [...positions.keys()], "desc")) {
    for (const entry of page.map(decodeEntry<StepContent>)) {
      const { seq, at, agent = "", run, runId } = entry.leaf;
      const findings = findingsOf(entry);
      const finding = findings[positions.get(seq) ?? 0];
      if (finding) rows.push({ seq, at, agent, run, runId, finding, others: findings.length - 1 });
    }
  }
  return pageOf(rows, (row) => row.seq);
}

const MAX_RUNS_FOUND = 8;

/** Runs whose id begins with the text, and the entry that it numbers. */
export async function findById(db: Db, text: string) {
  const { data: seq } = positionField.safeParse(text.replace(/^#/, "") || undefined);
  return {
    runs: await db.run.findMany({
      where: { name: beginningWith(text) },
      orderBy: { name: "asc" },
      take: MAX_RUNS_FOUND,
      select: { id: true, name: true, agent: true },
    }),
    entry: seq === undefined ? null : await db.entry.findUnique({ where: { seq }, select: { seq: true, kind: true } }),
  };
}
