import type { Trip } from "@/lib/features/kill-switch/halts/trip-answers";
import { type BacktestReport, type Listing, MAX_LISTED } from "@/lib/offline/answers";
import { nameOfFinding } from "@/lib/rules/finding-names";
import type { Outcome } from "@/lib/rules/vocabulary";
import type { ReplayedRun } from "./replayed-run";

const SEVERITY: Record<Outcome, number> = { proceed: 0, flag: 1, deny: 2, hold: 2, halt: 3 };

export function emptyReport(): BacktestReport {
  const listing = () => ({ count: 0, items: [] });
  const outcomes = () => ({ proceed: 0, flag: 0, deny: 0, hold: 0, halt: 0 });
  return {
    runs: 0,
    runsLeftOut: 0,
    runsUnderOlderPolicy: 0,
    recorded: outcomes(),
    draft: outcomes(),
    newlyStopped: listing(),
    newlyPassed: listing(),
    newlyFlagged: listing(),
    noLongerFlagged: listing(),
    cannotTell: listing(),
    trips: listing(),
    incidents: { total: 0, missed: listing() },
    falseAlarms: { total: 0, cleared: listing() },
    labelsNotReplayed: 0,
    checks: [],
    gaps: { masked: 0, erased: 0, notStored: 0 },
    carriedOver: [],
  };
}

/** Runs come oldest first, and the newest are the ones to keep. */
function list<Item>(listing: Listing<Item>, item: Item): void {
  listing.count += 1;
  listing.items = [item, ...listing.items.slice(0, MAX_LISTED - 1)];
}

function listingOfChange(report: BacktestReport, before: number, after: number) {
  if (before === after) return undefined;
  if (after > before) return after > SEVERITY.flag ? report.newlyStopped : report.newlyFlagged;
  return before > SEVERITY.flag ? report.newlyPassed : report.noLongerFlagged;
}

const referenceTo = ({ row }: ReplayedRun) => ({ agent: row.agent, run: row.name, runId: row.id });

function addLabels(report: BacktestReport, run: ReplayedRun): void {
  for (const { seq, code, source, label, ...row } of run.labels) {
    const check = nameOfFinding({ check: row.check, code });
    const objecting = run.atLabels.get(seq);
    const finding = { ...referenceTo(run), seq, check };
    if (!objecting) report.labelsNotReplayed += 1;
    else if (label === "confirmed") {
      report.incidents.total += 1;
      // A sample's label is about its whole run.
      const missed = source === "sample" ? run.draft.standing.outcome === "proceed" : objecting.length === 0;
      if (missed) list(report.incidents.missed, finding);
    } else if (source === "check") {
      report.falseAlarms.total += 1;
      if (objecting !== "prevented" && !objecting.includes(check)) list(report.falseAlarms.cleared, finding);
    }
  }
}

export function addToReport(report: BacktestReport, run: ReplayedRun): void {
  const [recorded, draft] = [run.recorded.standing, run.draft.standing];
  report.runs += 1;
  for (const side of ["recorded", "draft"] as const) {
    report[side][run[side].standing.outcome] += 1;
    for (const check of run[side].fired) {
      const row = report.checks.find((known) => known.check === check);
      if (row) row[side] += 1;
      else report.checks.push({ check, recorded: 0, draft: 0, [side]: 1 });
    }
  }
  const changes = listingOfChange(report, SEVERITY[recorded.outcome], SEVERITY[draft.outcome]);
  if (changes) list(changes, { ...referenceTo(run), recorded, draft, incomplete: run.gaps.size > 0 });
  for (const [rule, where] of run.cannotTell) list(report.cannotTell, { ...referenceTo(run), rule, ...where });
  for (const gap of run.gaps) report.gaps[gap] += 1;
  report.carriedOver = [...new Set([...report.carriedOver, ...run.carriedOver])];
  addLabels(report, run);
}

/** The earliest are kept: they are the ones that would have stopped the agent. */
export function addTrips(report: BacktestReport, trips: Trip[]): void {
  report.trips = { count: trips.length, items: trips.toSorted((a, b) => a.seq - b.seq).slice(0, MAX_LISTED) };
}
