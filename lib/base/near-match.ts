import { distance } from "fastest-levenshtein";

/** A third of a name's letters may be wrong, and letter case never counts. */
const MAX_SHARE_MISTYPED = 1 / 3;

/** The known name that someone probably meant: one that they mistyped, or else the shortest that they began. */
export function nearMatch(typed: string, known: Iterable<string>): string | undefined {
  const wanted = typed.toLowerCase();
  const allowed = Math.ceil(wanted.length * MAX_SHARE_MISTYPED);
  return [...new Set(known)]
    .filter((name) => name !== typed)
    .map((name) => ({ name, edits: distance(wanted, name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= allowed || name.toLowerCase().startsWith(wanted))
    .sort((one, other) => one.edits - other.edits)[0]?.name;
}

/** To follow a sentence. */
export const didYouMean = (match: string | undefined): string =>
  match === undefined ? "" : ` Did you mean ${JSON.stringify(match)}?`;
