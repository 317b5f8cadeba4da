import { candidatesIn, roughHashOf, WINDOW } from "./fingerprints";
import type { OutputNote, Shares } from "./note";

/** The index holds the latest one or two generations. */
export const PRINTS_PER_GENERATION = 100_000;
const FILTER_WORD_BITS = 17;
/** Text that this many agents wrote, none having read it from another, is boilerplate. */
const BOILERPLATE_AUTHORS = 3;
/** Text that was written in this many runs is a stock phrase, unless the match is long. */
const STOCK_RUNS = 3;
/** At least 130 letters or so. */
const LONG_MATCH_PRINTS = 8;
/** A shorter match must be this much of the output. */
const QUOTED_SHARE = 0.5;

export interface Output {
  agent: string;
  runId: number;
  seq: number;
}

/** `letters` is the length of the stretch that matched. */
export type Match = Output & { inherited: Shares; letters: number };

interface Known {
  /** `prints` is how many it left. */
  output: Output & { inherited: Shares; prints: number };
  /** Agents that wrote it without having read it from another. */
  authors: string[];
  runs: number;
}

/** A Bloom filter that turns away nearly every window of a text with one read of memory. */
const newFilter = () => new Int32Array(2 ** FILTER_WORD_BITS);

function addTo(filter: Int32Array, roughHash: number): void {
  const at = roughHash >>> (32 - FILTER_WORD_BITS);
  filter[at] = (filter[at] ?? 0) | bitsOf(roughHash);
}

const mayHold = (filter: Int32Array, roughHash: number): boolean =>
  (~(filter[roughHash >>> (32 - FILTER_WORD_BITS)] ?? 0) & bitsOf(roughHash)) === 0;

/** Each print that an index with this filter may know, and where it first begins. */
export const windowsIn = (letters: Uint16Array, filter: Int32Array): Map<number, number> =>
  candidatesIn(letters, (roughHash) => mayHold(filter, roughHash));

const bitsOf = (roughHash: number): number => (1 << roughHash) | (1 << (roughHash >>> 5)) | (1 << (roughHash >>> 10));

function writtenAgain(earlier: Known, output: Known["output"], heard: string[]): Known {
  const { authors, runs } = earlier;
  const relayed = heard.includes(earlier.output.agent) || authors.some((author) => heard.includes(author));
  if (relayed || earlier.output.runId === output.runId) return { output, authors, runs };
  const isNew = authors.length < BOILERPLATE_AUTHORS && !authors.includes(output.agent);
  return { output, authors: isNew ? [...authors, output.agent] : authors, runs: runs + 1 };
}

export class OutputIndex {
  #young = new Map<number, Known>();
  #old = new Map<number, Known>();
  #filter = newFilter();
  /** Of the young generation alone, to take over when the old one goes. */
  #nextFilter = newFilter();
  /** The outside influence on each agent's latest output. */
  readonly inherited = new Map<string, Shares>();

  get filter(): Int32Array {
    return this.#filter;
  }

  add({ agent, runId, seq }: Output, { prints, inherited = [], heard = [] }: OutputNote): void {
    this.inherited.set(agent, inherited);
    if (this.#young.size >= PRINTS_PER_GENERATION) {
      [this.#old, this.#young] = [this.#young, new Map()];
      [this.#filter, this.#nextFilter] = [this.#nextFilter, newFilter()];
    }
    const output = { agent, runId, seq, inherited, prints: prints.length };
    const fresh = { output, authors: [agent], runs: 1 };
    for (const print of prints) {
      const rough = roughHashOf(print);
      const earlier = mayHold(this.#filter, rough) ? this.#get(print) : undefined;
      addTo(this.#filter, rough);
      addTo(this.#nextFilter, rough);
      this.#young.set(print, earlier ? writtenAgain(earlier, output, heard) : fresh);
    }
  }

  /** Drops what each run put out before a position. */
  forget(before: Map<number, number>): void {
    for (const generation of [this.#young, this.#old]) {
      generation.forEach(({ output }, print) => {
        if (output.seq < (before.get(output.runId) ?? 0)) generation.delete(print);
      });
    }
  }

  /** The other agent's output of which a text holds the most. It is given as its letters, or as its `windowsIn`. */
  match(reader: string, text: Uint16Array | Map<number, number>): Match | undefined {
    if (this.inherited.size === Number(this.inherited.has(reader))) return undefined;
    const found = new Map<Known["output"], { first: number; last: number; prints: number; fresh: number }>();
    for (const [print, start] of text instanceof Map ? text : windowsIn(text, this.#filter)) {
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
      const length = tally.last + WINDOW - tally.first;
      // A few words in common with a long output are likelier to have a common source than to be a quotation.
      const quotes = tally.prints >= LONG_MATCH_PRINTS || tally.fresh >= QUOTED_SHARE * prints;
      if (quotes && length > (best?.letters ?? 0)) best = { ...output, letters: length };
    }
    return best;
  }

  #get(print: number): Known | undefined {
    return this.#young.get(print) ?? this.#old.get(print);
  }
}
