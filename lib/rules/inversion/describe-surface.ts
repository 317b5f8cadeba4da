import type { Signature } from "../answers";
import { type Cue, MIN_DECISIONS } from "./surface";

/** Standard errors above chance. Below it, the predictor's lead could be luck. */
const CLEAR_LEAD = 3;

const CUE_WORDS: Record<Cue, string> = {
  "own-1": "its own last choice",
  "own-2": "the choice before that",
  "peer-1": "the peer's last move",
  channel: "the channel that it last read",
  outcome: "how its last act went",
};

const UNITS = Object.entries({ h: 3_600_000, min: 60_000, s: 1000 });

const percent = (share: number): string => `${Math.round(100 * share)}%`;
const list = new Intl.ListFormat("en-GB");

function describeChoices({ decisions, predictability, chance, surface }: Signature): string {
  if (chance === 1) return "It has only ever taken one option.";
  const rates = `guesses ${percent(predictability)} of its choices, against ${percent(chance)} by chance`;
  if (predictability - chance < CLEAR_LEAD * Math.sqrt((chance * (1 - chance)) / decisions))
    return `Nothing that was tried gives its choices away: a predictor ${rates}.`;
  const cues = surface.length > 0 ? list.format(surface.map((cue) => CUE_WORDS[cue])) : "its favourite option";
  return `From ${cues}, a predictor ${rates}. Randomize the choice with a draw.`;
}

/** The signature in plain words, with what to randomize. */
export function describeSurface(signature: Signature): string {
  const { decisions, regularGapMs } = signature;
  if (decisions < MIN_DECISIONS) return `Too few decisions to tell: ${decisions} of the ${MIN_DECISIONS} needed.`;
  if (regularGapMs === null) return describeChoices(signature);
  const [unit, unitMs] = UNITS.find(([, ms]) => regularGapMs >= ms) ?? ["ms", 1];
  const gap = `${Number((regularGapMs / unitMs).toFixed(1))} ${unit}`;
  return `${describeChoices(signature)} It decides about every ${gap}: randomize the timing with a draw's delay.`;
}
