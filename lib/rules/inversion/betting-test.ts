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
export const MAX_INDICATORS = 100;

/** Plain data, so that it can be stored. */
export interface Evidence {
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

export const noEvidence = (): Evidence => ({
  trials: 0,
  matches: 0,
  expected: 0,
  bets: 0,
  wealth: STAKES.map(() => 0),
  peak: 1,
});

const unstakedAfter = (bets: number): number => HALF_STAKED_AFTER / (HALF_STAKED_AFTER + bets);

/** The odds against chance as they stand. */
export const oddsOf = ({ bets, wealth }: Evidence): number =>
  unstakedAfter(bets) + wealth.reduce((sum, part) => sum + part) / STAKES.length;

/** Each is tenfold evidence against chance. They stand until a person dismisses them. */
export const indicatorsOf = ({ peak }: Evidence): number => Math.floor(Math.log10(peak));

/** `chance` must be fixed without knowing whether it matched. */
export function addTrial(evidence: Evidence, matched: boolean, chance: number): void {
  evidence.trials += 1;
  evidence.matches += Number(matched);
  evidence.expected += chance;
  if (chance > MAX_CHANCE) return;
  const fresh = unstakedAfter(evidence.bets) - unstakedAfter(evidence.bets + 1);
  evidence.bets += 1;
  evidence.wealth = STAKES.map((stake, index) => {
    const gain = Math.min(stake, MAX_LOSS / chance) * (Number(matched) - chance);
    return Math.min(10 ** MAX_INDICATORS, ((evidence.wealth[index] ?? 0) + fresh) * (1 + gain));
  });
  evidence.peak = Math.max(evidence.peak, oddsOf(evidence));
}
