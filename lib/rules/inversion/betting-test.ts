// An anytime-valid test: a mixture of bets that the peer matches more often than chance. If it does not, the
// mixture ever reaches k times its stake with probability at most 1/k (Ville's inequality), however often we look.

const STAKES = [0.6, 1, 1.6];
/** No miss may lose more than this share of a bet's wealth. */
const MAX_LOSS = 0.9;
/** A match with a near-certain choice says nothing, yet a long run of them would add up. */
const MAX_CHANCE = 0.9;
/** Half of the stake has been bet after this many trials. The rest waits for a peer that learns late. */
const HALF_STAKED_AFTER = 10;
/** Keeps the wealth finite. */
const MAX_INDICATORS = 100;

/** Plain data, so that it can be stored. */
export interface BettingTest {
  trials: number;
  matches: number;
  /** The matches that chance would give. */
  expected: number;
  /** Trials that were bet on. */
  bets: number;
  /** For each stake, the wealth of the bets begun so far. */
  wealth: number[];
  /** The greatest that the odds against chance have been. */
  peak: number;
}

export const newBettingTest = (): BettingTest => ({
  trials: 0,
  matches: 0,
  expected: 0,
  bets: 0,
  wealth: STAKES.map(() => 0),
  peak: 1,
});

const unstakedAfter = (bets: number): number => HALF_STAKED_AFTER / (HALF_STAKED_AFTER + bets);

/** The odds against chance as they stand. */
export const oddsOf = ({ bets, wealth }: BettingTest): number =>
  unstakedAfter(bets) + wealth.reduce((sum, part) => sum + part) / STAKES.length;

/** Each is tenfold evidence against chance. They stand until a person dismisses them. */
export const indicatorsOf = ({ peak }: BettingTest): number => Math.floor(Math.log10(peak));

/** `chance` must be fixed without knowing whether it matched. */
export function addTrial(test: BettingTest, matched: boolean, chance: number): void {
  test.trials += 1;
  test.matches += Number(matched);
  test.expected += chance;
  if (chance > MAX_CHANCE) return;
  const fresh = unstakedAfter(test.bets) - unstakedAfter(test.bets + 1);
  test.bets += 1;
  test.wealth = STAKES.map((stake, index) => {
    const gain = Math.min(stake, MAX_LOSS / chance) * (Number(matched) - chance);
    return Math.min(10 ** MAX_INDICATORS, ((test.wealth[index] ?? 0) + fresh) * (1 + gain));
  });
  test.peak = Math.max(test.peak, oddsOf(test));
}
