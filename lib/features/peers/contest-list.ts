import type { Contest, Db } from "@/lib/base/db/types";
import { parseLeaf } from "@/lib/ledger/leaf";
import { TRACKS } from "@/lib/rules/answers";
import { indicatorsOf } from "@/lib/rules/inversion/betting-test";
import type { Track } from "@/lib/rules/inversion/contest";
import { INDICATORS_TO_CONFIRM } from "@/lib/rules/inversion/guard";
import type { ContestRow, ContestState } from "./answers";
import { findContest, tracksOf } from "./contests";
import { contestSurface, receiptsOf } from "./surfaces";

const MAX_CONTESTS_LISTED = 200;
const MAX_CONTESTS_OF_STEP = 5;

export function contestRow(contest: Contest): ContestRow {
  const { id, agent, peer, point, indicators, lastAt, dismissedSeq } = contest;
  const tests = tracksOf(contest);
  const tracks = TRACKS.map((track) => {
    const { trials, matches, expected } = tests[track];
    return { track, trials, matches, expected, indicators: indicatorsOf(tests[track]) };
  }).filter(({ trials }) => trials > 0);
  const shown = (track: Track) => indicatorsOf(tests[track]) >= INDICATORS_TO_CONFIRM;
  const states: [boolean, ContestState][] = [
    [shown("drawn"), "leaked"],
    [shown("chosen"), "confirmed"],
    [shown("inferred"), "inferred"],
    [indicators > 0, "indicated"],
  ];
  const state = states.find(([applies]) => applies)?.[1] ?? "chance";
  return { id, agent, peer, point, indicators, lastAt, dismissedSeq, state, tracks };
}

/** The strongest evidence first. */
export async function listContests(db: Db, where: { agent?: string; peer?: string }): Promise<ContestRow[]> {
  const orderBy = [{ indicators: "desc" as const }, { lastAt: "desc" as const }];
  return (await db.contest.findMany({ where, orderBy, take: MAX_CONTESTS_LISTED })).map(contestRow);
}

/** The contests for which a step was halted: those with its peer that are confirmed, or were dismissed afterwards. */
export async function contestsBehind(db: Db, seq: number) {
  const entry = await db.entry.findUnique({ where: { seq }, select: { leaf: true } });
  const leaf = entry && parseLeaf(entry.leaf);
  if (leaf?.kind !== "step" || leaf.facts?.peer === undefined) return [];
  const stood = [{ indicators: { gte: INDICATORS_TO_CONFIRM } }, { dismissedSeq: { gt: seq } }];
  return db.contest.findMany({
    where: { agent: leaf.agent, peer: leaf.facts.peer, id: { lt: seq }, OR: stood },
    select: { id: true, peer: true, point: true },
    orderBy: { indicators: "desc" },
    take: MAX_CONTESTS_OF_STEP,
  });
}

const RECEIPTS_PER_PAGE = 200;

export async function describeContest(db: Db, id: number, before?: number) {
  const contest = await findContest(db, id);
  const receipts = await receiptsOf(db, id, RECEIPTS_PER_PAGE, before);
  return { ...contestRow(contest), surface: await contestSurface(db, contest), receipts };
}
