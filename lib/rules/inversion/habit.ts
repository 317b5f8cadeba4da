// How often an agent takes each option at a point, and so how often a peer would match it by chance.

export const MAX_TRACKED_OPTIONS = 64;
const RECENT_DECAY = 0.9;
/** Spread over all the options. With more, a strong habit is underrated for good. */
const HABIT_PSEUDO_COUNTS = 0.25;
/** Fewer decisions for each option than this cannot show that the agent has no favourite. */
const DECISIONS_PER_OPTION = 5;
/** In nats. However long the agent had no favourite, a new one soon shows. */
const MAX_EVENNESS = 2;

interface Counts {
  lifetime: number;
  recent: number;
}

/** Plain data, so that it can be stored. */
export interface Habit extends Counts {
  options: (Counts & { choice: string })[];
  /** The log odds that all options are equally likely. */
  evenness: number;
  last?: string;
  /** Decisions that were the same as the one before. */
  repeats: number;
}

export const noHabit = (): Habit => ({ lifetime: 0, recent: 0, options: [], evenness: 0, repeats: 0 });

/** The odds of a blind guess. */
const blindOdds = ({ options }: Habit, declared?: number): number =>
  1 / Math.min(MAX_TRACKED_OPTIONS, declared || Math.max(1, options.length));

function frequenciesOf(habit: Habit, choice: string, blind: number): Counts {
  const taken = habit.options.find((option) => option.choice === choice);
  const smoothed = (span: keyof Counts) =>
    ((taken?.[span] ?? 0) + HABIT_PSEUDO_COUNTS * blind) / (habit[span] + HABIT_PSEUDO_COUNTS);
  return { lifetime: smoothed("lifetime"), recent: smoothed("recent") };
}

function optionFor(habit: Habit, choice: string): Counts {
  const { options } = habit;
  const known = options.find((option) => option.choice === choice);
  if (known) return known;
  if (options.length >= MAX_TRACKED_OPTIONS) {
    const weights = options.map(({ lifetime, recent }) => lifetime / habit.lifetime + recent / habit.recent);
    options.splice(weights.indexOf(Math.min(...weights)), 1);
  }
  const option = { choice, lifetime: 0, recent: 0 };
  options.push(option);
  return option;
}

export function addChoice(habit: Habit, choice: string, declaredOptions?: number): void {
  const taken = optionFor(habit, choice);
  // A first sighting surprises both frequencies, and is no sign that there is no favourite.
  if (taken.lifetime > 0) {
    const blind = blindOdds(habit, declaredOptions);
    const { lifetime, recent } = frequenciesOf(habit, choice, blind);
    habit.evenness = Math.min(MAX_EVENNESS, habit.evenness + Math.log(blind / ((lifetime + recent) / 2)));
  }
  for (const option of habit.options) option.recent *= RECENT_DECAY;
  habit.recent *= RECENT_DECAY;
  for (const counts of [taken, habit]) {
    counts.lifetime += 1;
    counts.recent += 1;
  }
  habit.repeats += Number(choice === habit.last);
  habit.last = choice;
}

/**
 * The odds that the next decision is `anticipated`, for a peer that knows the agent's habits and nothing more.
 * Without both the lifetime and the recent frequency, actors who merely share a habit look like a model of each other.
 */
export function chanceOf(habit: Habit, anticipated: string, declaredOptions?: number): number {
  const blind = blindOdds(habit, declaredOptions);
  const { lifetime, recent } = frequenciesOf(habit, anticipated, blind);
  const repeating = anticipated === habit.last ? habit.repeats / habit.lifetime : 0;
  // For an agent with no favourite, the frequencies are noise that would only hide a peer's edge.
  const even = habit.lifetime * blind < DECISIONS_PER_OPTION ? 0 : 1 / (1 + Math.exp(-habit.evenness));
  return even * blind + (1 - even) * Math.max(blind, lifetime, recent, repeating);
}
