// Logs and reports are typed, pasted and joined from several programs, so one name comes in several spellings.
import { LRUCache } from "lru-cache";

const MAX_SPELLINGS_REMEMBERED = 200_000;

/** By way of capitals, so that ß meets SS and ς meets σ. */
export const fold = (name: string): string =>
  name
    .normalize("NFKC")
    .replaceAll(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replaceAll(/\s+/g, " ")
    .trim()
    .replace(/(?<=\p{L})\.$/u, "")
    .toUpperCase()
    .toLowerCase();

/** An exact match comes first, so that options which differ only in case stay apart. */
export function spelledAs(known: string[], given: string): string {
  if (known.includes(given)) return given;
  const folded = fold(given);
  return known.find((name) => fold(name) === folded) ?? given;
}

/** Reads each name of a log as it was first spelled, and tells once of each other spelling. */
export class Spellings {
  readonly #first = new LRUCache<string, string>({ max: MAX_SPELLINGS_REMEMBERED });
  readonly #told = new LRUCache<string, true>({ max: MAX_SPELLINGS_REMEMBERED });

  constructor(private readonly tell: (line: number, given: string, usual: string) => void) {}

  usual(column: string, given: string | undefined, line: number): string | undefined {
    const folded = fold(given ?? "");
    if (given === undefined || folded === "") return undefined;
    // What a peer anticipates is one of the agent's choices.
    const key = `${column === "anticipates" ? "choice" : column} ${folded}`;
    const usual = this.#first.get(key) ?? given;
    this.#first.set(key, usual);
    if (usual !== given && !this.#told.has(given)) {
      this.#told.set(given, true);
      this.tell(line, given, usual);
    }
    return usual;
  }
}
