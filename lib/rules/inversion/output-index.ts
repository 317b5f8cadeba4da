// What supervised agents have lately put out, by fingerprint, to recognise it when another agent reads it.
import type { Json } from "../json";
import { candidatesIn, roughHashOf, WINDOW } from "./fingerprints";
import type { OutputNote, Shares } from "./note";

/** The index holds the latest one or two generations. */
export const PRINTS_PER_GENERATION = 100_000;
const FILTER_BITS = 23;
/** Text that this many agents wrote, none having read it from another, is boilerplate. */
const BOILERPLATE_AUTHORS = 3;
/** Text that was written in this many runs is a stock phrase, unless the match is long. */
const STOCK_RUNS = 3;
const LONG_MATCH = 160;
/** One window in common could be a turn of phrase. */
const MIN_PRINTS_MATCHED = 2;

export interface Output {
  agent: string;
  runId: number;
  seq: number;
}

/** `letters` is the length of the stretch that matched. */
export type Match = Output & { inherited: Shares; letters: number };

interface Known {
  output: Output & { inherited: Shares; prints: number };
  /** Agents that wrote it without having read it from another. */
  authors: string[];
  runs: number;
}

class Generation {
  readonly known = new Map<number, Known>();
  /** Turns away nearly every window of a text without a look-up. */
  readonly #filter = new Uint8Array(2 ** FILTER_BITS / 8);

  set(print: number, known: Known): void {
    const bit = roughHashOf(print) >>> (32 - FILTER_BITS);
    this.#filter[bit >>> 3] = (this.#filter[bit >>> 3] ?? 0) | (1 << (bit & 7));
    this.known.set(print, known);
  }

  mayKnow(roughHash: number): boolean {
    const bit = roughHash >>> (32 - FILTER_BITS);
    return ((this.#filter[bit >>> 3] ?? 0) & (1 << (bit & 7))) !== 0;
  }
}

function writtenAgain(earlier: Known, output: Known["output"], heard: string[]): Known {
  const { authors, runs } = earlier;
  const relayed = heard.includes(earlier.output.agent) || authors.some((author) => heard.includes(author));
  if (relayed || earlier.output.runId === output.runId) return { output, authors, runs };
  const isNew = authors.length < BOILERPLATE_AUTHORS && !authors.includes(output.agent);
  return { output, authors: isNew ? [...authors, output.agent] : authors, runs: runs + 1 };
}

export class OutputIndex {
  #young = new Generation();
  #old: Generation | undefined;
  /** The outside influence on each agent's latest output. */
  readonly inherited = new Map<string, Shares>();

  add(origin: Output, { prints, inherited = [], heard = [] }: OutputNote): void {
    this.inherited.set(origin.agent, inherited);
    if (this.#young.known.size >= PRINTS_PER_GENERATION) [this.#old, this.#young] = [this.#young, new Generation()];
    const output = { ...origin, inherited, prints: prints.length };
    const fresh = { output, authors: [origin.agent], runs: 1 };
    for (const print of prints) {
      const earlier = this.#get(print);
      this.#young.set(print, earlier ? writtenAgain(earlier, output, heard) : fresh);
    }
  }

  /** The other agent's output of which `content` holds the most. */
  match(reader: string, content: Json): Match | undefined {
    if (this.inherited.size === Number(this.inherited.has(reader))) return undefined;
    const found = new Map<Known["output"], { first: number; last: number; prints: number; fresh: number }>();
    const mayBeKnown = (rough: number) => this.#young.mayKnow(rough) || this.#old?.mayKnow(rough) === true;
    for (const [print, start] of candidatesIn(content, mayBeKnown)) {
      const known = this.#get(print);
      if (!known || known.output.agent === reader) continue;
      if (known.authors.length >= BOILERPLATE_AUTHORS || known.authors.includes(reader)) continue;
      const tally = found.get(known.output) ?? { first: start, last: start, prints: 0, fresh: 0 };
      tally.last = start;
      tally.prints += 1;
      tally.fresh += Number(known.runs < STOCK_RUNS);
      found.set(known.output, tally);
    }
    let best: Match | undefined;
    for (const [{ prints, ...output }, tally] of found) {
      const letters = tally.last + WINDOW - tally.first;
      const telling = letters >= LONG_MATCH ? tally.prints : tally.fresh;
      if (telling >= Math.min(MIN_PRINTS_MATCHED, prints) && letters > (best?.letters ?? 0))
        best = { ...output, letters };
    }
    return best;
  }

  #get(print: number): Known | undefined {
    return this.#young.known.get(print) ?? this.#old?.known.get(print);
  }
}
