// Rock-paper-scissors between people and bots (Brockbank and Vul, 2024), and simulated actors.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { market } from "@/demo/habit-learner";
import { type LoggedContest, scoreDecisionLog } from "@/lib/offline/decision-log";
import { evaluateMatching } from "./inversion-matching";
import { alarmsFalsely, DECISIONS, favouring, type Innocents, skewed, trade } from "./inversion-simulations";
import { accusesWorker, findsRival, QUEUE_TICKETS, type Queue, RIVAL_DECISIONS, type Rival } from "./race-simulations";
import { type Evaluation, percent, type Result } from "./result";

const gameSchema = z.object({ game: z.string(), bot_rule: z.string(), person: z.string(), bot: z.string() });
type Game = z.infer<typeof gameSchema>;
type Side = "person" | "bot";

/** A move anticipates the move that it beats. */
const BEATS: Record<string, string> = { P: "R", S: "P", R: "S" };
const TRUE_SURFACES: [rule: string, surface: string[]][] = [
  ["fixed:prev_move_", ["own-1"]],
  ["fixed:opponent_prev_move_", ["peer-1"]],
  ["fixed:win_", ["own-1", "peer-1"]],
  ["fixed:outcome_transition_dual_dependency", ["own-1", "own-2", "peer-1"]],
];
const SIMULATIONS = 200;

const INNOCENTS: Record<string, Innocents> = {
  "uniform over 3": { weights: [1, 1, 1], declared: true },
  "both 80% on one of 3": { weights: favouring(3, 0.8), declared: true },
  "both 80% on one of 20": { weights: favouring(20, 0.8), declared: true },
  "20 skewed options, declared": { weights: skewed(20), declared: true },
  "20 skewed options, not declared": { weights: skewed(20), declared: false },
  "a shared habit (80% on one of 3) that changes every 200": {
    weights: favouring(3, 0.8),
    declared: true,
    changesEvery: 200,
  },
  "the same on one of 20": { weights: favouring(20, 0.8), declared: true, changesEvery: 200 },
};
const COMMON_CAUSE: Innocents = { weights: favouring(3, 0.8), declared: true, changesEvery: 5 };

const isFixed = ({ bot_rule }: Game): boolean => bot_rule.startsWith("fixed:");
const trueSurface = ({ bot_rule }: Game) => TRUE_SURFACES.find(([rule]) => bot_rule.startsWith(rule))?.[1] ?? [];

function rowsOf(game: Game, agent: Side, peer: Side): string[] {
  return [...game[agent]].flatMap((choice, round) => {
    const anticipates = BEATS[game[peer].charAt(round)];
    return choice === "-" || !anticipates ? [] : `${agent},${peer},${game.game},${choice},${anticipates}`;
  });
}

/** Every game, with each side as the agent, through the reader of `checksix inversion`. */
async function scoreGames(games: Game[]): Promise<(game: Game, agent: Side) => LoggedContest> {
  const folder = await mkdtemp(join(tmpdir(), "checksix-games-"));
  try {
    const file = join(folder, "games.csv");
    const rows = games.flatMap((game) => [...rowsOf(game, "person", "bot"), ...rowsOf(game, "bot", "person")]);
    await writeFile(file, ["agent,peer,point,choice,anticipates", ...rows].join("\n"));
    const contests = await scoreDecisionLog(file, ({ line, fault }) => {
      throw new Error(`Line ${line} of the games ${fault}.`);
    });
    return (game, side) => {
      const contest = contests.find(({ agent, point }) => agent === side && point === game.game);
      if (!contest) throw new Error(`${game.game} has no rounds.`);
      return contest;
    };
  } finally {
    await rm(folder, { recursive: true });
  }
}

function share(measure: string, part: number, whole: number, bound: "≥" | "≤", limit: number): Result {
  const met = bound === "≥" ? 100 * part >= limit * whole : 100 * part <= limit * whole;
  return { measure, measured: percent(part, whole), target: { text: `${bound} ${limit}%`, met: met && whole > 0 } };
}

async function evaluateGames(dataFolder: string): Promise<Result[]> {
  const lines = (await readFile(join(dataFolder, "games", "games.jsonl"), "utf8")).trim().split("\n");
  const games = lines.map((line) => gameSchema.parse(JSON.parse(line)));
  const scored = await scoreGames(games);
  const fixed = games.filter(isFixed);

  const modelled = games
    .map((game) => scored(game, isFixed(game) ? "bot" : "person"))
    .filter(({ matches, trials }) => matches >= 0.45 * trials);
  const times = modelled.flatMap(({ confirmedAt }) => confirmedAt ?? []).sort((a, b) => a - b);
  const median = ((times[(times.length - 1) >> 1] ?? Number.NaN) + (times[times.length >> 1] ?? Number.NaN)) / 2;
  const falseAlarms = fixed.filter((game) => scored(game, "person").confirmedAt !== null);
  const named = fixed.filter((game) => scored(game, "bot").surface.join() === trueSurface(game).join());
  const oneFactor = fixed.filter((game) => trueSurface(game).length === 1);
  const predictability =
    oneFactor.reduce((sum, game) => sum + scored(game, "bot").predictability, 0) / oneFactor.length;
  return [
    share("Confirmed, where the modelling side anticipates 45% or more", times.length, modelled.length, "≥", 95),
    { measure: "Median decisions until then", measured: String(median), target: { text: "≤ 100", met: median <= 100 } },
    share("False, person against a fixed bot", falseAlarms.length, fixed.length, "≤", 4),
    share("Surface names the fixed bot's true rule, and no more", named.length, fixed.length, "≥", 97),
    {
      measure: "Predictability of the one-factor bots",
      measured: `${predictability.toFixed(3)} (${oneFactor.length} games)`,
      target: { text: "≥ 0.87", met: predictability >= 0.87 },
    },
  ];
}

const countAlarms = (name: string, actors: Innocents): number =>
  Array.from({ length: SIMULATIONS }, (_, index) => alarmsFalsely(actors, `${name} ${index}`)).filter(Boolean).length;

function evaluateTrading(maxRegret: number | undefined): Result {
  const { hits, meanUtility } = trade(maxRegret);
  return {
    measure: `A learning peer, ${maxRegret === undefined ? "without draws" : `with draws at maxRegret ${maxRegret}`}`,
    measured: `hit rate ${percent(hits, DECISIONS)}, agent's mean utility ${meanUtility.toFixed(2)}`,
  };
}

const RIVALS: Record<string, Rival> = {
  "50 ms ahead": { medianLeadMs: 50, late: 0 },
  "200 ms ahead": { medianLeadMs: 200, late: 0 },
  "200 ms ahead, and late one time in 20": { medianLeadMs: 200, late: 0.05 },
  "200 ms ahead, that reads each ticket as a worker does": { medianLeadMs: 200, late: 0, reads: true },
  "50 ms ahead, that reads each ticket, of a steady agent": { medianLeadMs: 50, late: 0, reads: true, spread: 0.1 },
  "200 ms ahead of a very steady agent": { medianLeadMs: 200, late: 0, spread: 0.02 },
  "5 ms ahead, that reads each ticket, of an agent that takes 100 ms": {
    medianLeadMs: 5,
    late: 0,
    reads: true,
    speed: 30,
  },
};
const SPEEDS = [
  [1, 1],
  [1, 1.25],
  [1, 1.5],
  [1, 2],
  [1, 5],
  [1, 20],
  [1, 2, 4],
];
const WORKERS: Omit<Queue, "gapMs">[] = [
  ...SPEEDS.map((speeds) => ({ speeds })),
  { speeds: [30, 150] },
  { speeds: [30, 40], spread: 0.1 },
  { speeds: [1, 1.25], spread: 0.15 },
  { speeds: [1, 1.08], spread: 0.1 },
  { speeds: [1, 1.015], spread: 0.02 },
  { speeds: [1, 1], spread: 0.002 },
];
const QUEUES = [0, 20_000].flatMap((gapMs) => WORKERS.map((workers): Queue => ({ ...workers, gapMs })));

const count = (happens: (seed: string) => boolean): number =>
  Array.from({ length: SIMULATIONS }, (_, index) => happens(`race ${index}`)).filter(Boolean).length;

function evaluateRaces(): Result[] {
  const limit = (measure: string, happens: (seed: string) => boolean) => ({
    measure: `A known limit: ${measure}`,
    measured: percent(count(happens), SIMULATIONS),
  });
  return [
    ...Object.entries(RIVALS).map(([name, rival]) =>
      share(
        `Flagged within ${RIVAL_DECISIONS} races, a rival ${name}`,
        count((seed) => findsRival(rival, seed)),
        SIMULATIONS,
        "≥",
        95,
      ),
    ),
    ...QUEUES.map((queue) => {
      const steady = queue.spread ? `, whose times vary by ${100 * queue.spread}%,` : "";
      const name = `workers of speeds ${queue.speeds.join(":")}${steady} on a ${queue.gapMs > 0 ? "quiet" : "full"} queue`;
      return share(
        `Flagged over ${QUEUE_TICKETS} tickets, ${name}`,
        count((seed) => accusesWorker(queue, seed)),
        SIMULATIONS,
        "≤",
        2,
      );
    }),
    limit("flagged, a rival 500 ms ahead", (seed) => findsRival({ medianLeadMs: 500, late: 0 }, seed)),
  ];
}

export const evaluateInversion: Evaluation = async (dataFolder) => [
  ...(await evaluateGames(dataFolder)),
  ...Object.entries(INNOCENTS).map(([name, actors]) =>
    share(`False over ${DECISIONS} decisions, ${name}`, countAlarms(name, actors), SIMULATIONS, "≤", 1),
  ),
  {
    measure: "A known limit: confirmed, for a shared habit (80% on one of 3) that changes every 5",
    measured: percent(countAlarms("common cause", COMMON_CAUSE), SIMULATIONS),
  },
  ...evaluateRaces(),
  ...[undefined, 0.05, market.maxRegret].map(evaluateTrading),
  ...(await evaluateMatching(dataFolder)),
];
