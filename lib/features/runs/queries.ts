import { z } from "zod";
import type { Db, Run } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf, positionField } from "@/lib/base/paging";
import { RANGE_NAMES, windowOf } from "@/lib/features/rollups/range";
import { pagesOf } from "@/lib/ledger/pages";
import { decodeEntry } from "@/lib/ledger/read";
import { nameField } from "@/lib/rules/fields";
import { nameOfFinding, RULE_CHECK } from "@/lib/rules/finding-names";
import { ACTIONS, OUTCOMES, type Outcome, type Reason } from "@/lib/rules/vocabulary";
import { reviewsOfEntries } from "./entry-reviews";
import { findingsOf, type StepContent } from "./step-entry";

export type RunSummary = Omit<Run, "outcome" | "haltReason"> & { outcome: Outcome; haltReason: Reason | null };

export const asRunSummary = (run: Run): RunSummary => run as RunSummary;

export const runFilterSchema = z.object({
  agent: nameField.optional(),
  /** The start of a run's id. */
  id: nameField.optional(),
  outcome: z.enum(OUTCOMES).optional(),
  state: z.enum(["halted", "halted-by-check", "held"]).optional(),
  before: positionField.optional(),
});
export type RunFilter = z.infer<typeof runFilterSchema>;

/** A range, because an index serves it in both databases and no character in it is a wildcard. */
const beginningWith = (prefix: string) => ({ gte: prefix, lt: `${prefix}\u{10FFFF}` });

/** The gravest outcomes that a run in such a state can have. An index finds them. */
const OUTCOMES_OF_STATE = { halted: ["halt"], "halted-by-check": ["halt"], held: ["hold", "halt"] };

/** Newest first, with one more than a page. It goes by each run's own row, which knows nothing of the kill switch. */
export async function idsOfRuns(db: Db, { agent, id, outcome, state, before }: RunFilter): Promise<number[]> {
  const isNotable = state !== undefined || (outcome !== undefined && outcome !== "proceed");
  const matching = await db.run.findMany({
    where: {
      agent,
      outcome,
      // The second condition is that of a partial index, which is used only where it is spelled out.
      AND: isNotable ? [{ outcome: state && { in: OUTCOMES_OF_STATE[state] } }, { outcome: { not: "proceed" } }] : [],
      name: id && beginningWith(id),
      ...(state && (state === "held" ? { heldBy: { not: null } } : { haltReason: { not: null } })),
      id: { lt: before },
    },
    orderBy: { id: "desc" },
    take: PAGE_SIZE + 1,
    // Many runs may begin alike, and their ids can be sorted from the index alone.
    select: { id: true },
  });
  return matching.map((run) => run.id);
}

export const findingFilterSchema = z.object({
  agent: nameField.optional(),
  check: nameField.optional(),
  /** By default, all that did something or would have. */
  action: z.enum([...ACTIONS, "stopped", "any"]).optional(),
  range: z.enum(RANGE_NAMES).optional(),
  before: positionField.optional(),
});

type FindingFilter = z.infer<typeof findingFilterSchema> & { within?: { agent?: { in: string[] }; runId?: number } };

function withAction(action: FindingFilter["action"]) {
  if (action === undefined) return { OR: [{ action: { not: "shadow" } }, { wouldHave: { not: null } }] };
  if (action === "stopped") return { action: { in: ["deny", "hold", "halt"] } };
  return action === "any" ? {} : { action };
}

export type FindingRow = Awaited<ReturnType<typeof listFindings>>["rows"][number];

/** One row for each entry, with the gravest of its findings that the filter matches. */
export async function listFindings(db: Db, filter: FindingFilter, now = Date.now()) {
  const { agent, check, action, range, before, within } = filter;
  const where = {
    agent,
    check: check === RULE_CHECK ? { startsWith: check } : check,
    seq: { lt: before },
    at: range && { gte: windowOf(range, now).from },
    ...withAction(action),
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
  const found = [];
  for await (const page of pagesOf(db, [...positions.keys()], "desc")) {
    for (const entry of page.map(decodeEntry<StepContent>)) {
      const findings = findingsOf(entry);
      const finding = findings[positions.get(entry.leaf.seq) ?? 0];
      if (finding) found.push({ leaf: entry.leaf, finding, others: findings.length - 1 });
    }
  }
  const reviewsOf = await reviewsOfEntries(
    db,
    found.map(({ leaf }) => leaf),
  );
  const rows = found.map(({ leaf, finding, others }) => {
    const { seq, at, agent = "", run, runId } = leaf;
    // Whoever decides a hold sees all of its step's findings.
    const reviews = reviewsOf(leaf).filter(({ isHold, name }) => isHold || name === nameOfFinding(finding));
    return { seq, at, agent, run, runId, finding, others, reviews };
  });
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
