// How often an agent takes each option at a point, and so how often a peer would match it by chance.

export const MAX_TRACKED_OPTIONS = 64;
/** Frequencies over the agent's lifetime, then over ever shorter memories. */
const DECAYS = [1, 0.9, 0.6];
/** Spread over all the options. */
const PSEUDO_COUNTS = 0.25;
/** The trust that is shared out again after each decision, so that a change of habit is followed quickly. */
const SWITCH_RATE = 0.01;
/** Fewer decisions for each option than this cannot show that the agent has no favourite. */
const DECISIONS_PER_OPTION = 5;
/** In nats. However long the agent had no favourite, a new one soon shows. */
const MAX_EVENNESS = 2;

/** Plain data, so that it can be stored. Each list of numbers has one for each decay. */
export interface Habit {
  totals: number[];
  /** How well each frequency has foretold the agent's choices. They add up to 1. */
  trust: number[];
  options: { choice: string; counts: number[] }[];
  /** The log odds that all options are equally likely. */
  evenness: number;
  last?: string;
  /** Decisions that were the same as the one before. */
  repeats: number;
}

export const noHabit = (): Habit => ({
  totals: DECAYS.map(() => 0),
  trust: DECAYS.map(() => 1 / DECAYS.length),
  options: [],
  evenness: 0,
  repeats: 0,
});

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

const countOptions = ({ options }: Habit, declared?: number): number =>
  Math.min(MAX_TRACKED_OPTIONS, declared || Math.max(1, options.length));

function frequenciesOf({ totals, options }: Habit, choice: string, optionCount: number): number[] {
  const counts = options.find((option) => option.choice === choice)?.counts ?? [];
  return totals.map((total, index) => ((counts[index] ?? 0) + PSEUDO_COUNTS / optionCount) / (total + PSEUDO_COUNTS));
}

const weighed = ({ trust }: Habit, frequencies: number[]): number[] =>
  frequencies.map((frequency, index) => frequency * (trust[index] ?? 0));

function optionFor({ options, totals }: Habit, choice: string): Habit["options"][number] {
  const known = options.find((option) => option.choice === choice);
  if (known) return known;
  if (options.length >= MAX_TRACKED_OPTIONS) {
    const weights = options.map(({ counts }) => sum(counts.map((count, index) => count / (totals[index] ?? 1))));
    options.splice(weights.indexOf(Math.min(...weights)), 1);
  }
  const option = { choice, counts: DECAYS.map(() => 0) };
  options.push(option);
  return option;
}

function age(counts: number[], added: number): void {
  for (let index = 0; index < DECAYS.length; index++)
    counts[index] = (DECAYS[index] ?? 1) * (counts[index] ?? 0) + added;
}

export function addChoice(habit: Habit, choice: string, declaredOptions?: number): void {
  const taken = optionFor(habit, choice);
  const optionCount = countOptions(habit, declaredOptions);
  const earned = weighed(habit, frequenciesOf(habit, choice, optionCount));
  const foretold = sum(earned);
  habit.trust = earned.map((share) => ((1 - SWITCH_RATE) * share) / foretold + SWITCH_RATE / DECAYS.length);
  // A first sighting surprises every frequency, and is no sign that there is no favourite.
  if (taken.counts[0]) habit.evenness = Math.min(MAX_EVENNESS, habit.evenness - Math.log(foretold * optionCount));
  for (const option of habit.options) age(option.counts, Number(option === taken));
  age(habit.totals, 1);
  habit.repeats += Number(choice === habit.last);
  habit.last = choice;
}

/**
 * The odds that the next decision is `anticipated`, for a peer that knows the agent's habits and nothing more.
 * Without both the lifetime and the recent frequency, actors who merely share a habit look like a model of each other.
 */
export function chanceOf(habit: Habit, anticipated: string, declaredOptions?: number): number {
  const optionCount = countOptions(habit, declaredOptions);
  const frequencies = frequenciesOf(habit, anticipated, optionCount);
  const [[decisions = 0], [lifetime = 0], blind] = [habit.totals, frequencies, 1 / optionCount];
  const repeating = anticipated === habit.last ? habit.repeats / decisions : 0;
  const habitual = Math.max(blind, lifetime, sum(weighed(habit, frequencies)), repeating);
  // For an agent with no favourite, the frequencies are noise that would only hide a peer's edge.
  const even = decisions < DECISIONS_PER_OPTION * optionCount ? 0 : 1 / (1 + Math.exp(-habit.evenness));
  return even * blind + (1 - even) * habitual;
}
