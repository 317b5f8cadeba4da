// Ties the tool results of a request to the permits that they answer.
import type { Permit } from "@/lib/adapters/gate";
import type { Memos } from "@/lib/adapters/memos";
import type { Result, Results } from "./outline";

export interface Link extends Permit {
  /** How many calls its reply had. */
  calls?: number;
  /** Nothing but the call's id led to it. */
  isByIdAlone?: boolean;
}

/** What a call and its result have in common. */
export interface CallName {
  id: string;
  mark?: string;
}

/**
 * Numbers the repeats of each name, since some providers give several calls of one reply the same id.
 * A result that is still running leaves its number to the one that ends the call.
 */
function repeatsOf(entries: (CallName & { running?: boolean })[], field: keyof CallName): number[] {
  const counts = new Map<string | undefined, number>();
  return entries.map(({ [field]: name, running }) => {
    const repeat = (counts.get(name) ?? 0) + 1;
    if (!running) counts.set(name, repeat);
    return repeat;
  });
}

export class ResultPermits {
  constructor(
    private readonly memos: Memos,
    private readonly namedRun: string | undefined,
    private readonly results: Results,
  ) {}

  /** The memos that `find` should be given. */
  get keys(): string[] {
    return this.#keysOf(this.#last(this.results.latest)).flat();
  }

  /** The results that this request brings, each with its link if it has one. */
  async find(known: Map<string, unknown>): Promise<Map<Result, Link | undefined>> {
    const { all, latest } = this.results;
    const found = this.#linked(this.#last(latest), known);
    // Some clients put each result straight after its call, so that one reply looks like several.
    const calls = Math.min(all.length, [...found.values()].findLast(Boolean)?.calls ?? 0);
    if (calls <= latest) return found;
    const wider = this.#last(calls);
    const links = this.#linked(wider, await this.memos.read(this.#keysOf(wider).flat()));
    return new Map([...links].filter(([result, link]) => link || found.has(result)));
  }

  remember(turn: string, run: string, permits: { call: CallName; decision: string }[]): Promise<void> {
    const [calls, keys] = [
      permits.length,
      this.#keysFor(
        turn,
        permits.map(({ call }) => call),
      ),
    ];
    return this.memos.write(
      permits.flatMap(({ decision }, index) =>
        (keys[index] ?? []).map((key): [string, Link] => [key, { run, decision, calls }]),
      ),
    );
  }

  #last(count: number): Result[] {
    return this.results.all.slice(this.results.all.length - count);
  }

  #linked(results: Result[], known: Map<string, unknown>): Map<Result, Link | undefined> {
    const links = this.#keysOf(results).map((keys) => {
      const key = keys.find((one) => known.has(one));
      return key === undefined ? undefined : { ...(known.get(key) as Link), isByIdAlone: key === keys.at(-1) };
    });
    return new Map(results.map((result, index) => [result, links[index]]));
  }

  #keysOf(results: Result[]): string[][] {
    return this.#keysFor(
      this.results.turn,
      results.map(({ callId: id, mark, running }) => ({ id, mark, running })),
    );
  }

  /** The first ones tell apart conversations whose call ids collide. The last survives a history that was trimmed. */
  #keysFor(turn: string, calls: (CallName & { running?: boolean })[]): string[][] {
    const [memos, repeats, markRepeats] = [this.memos, repeatsOf(calls, "id"), repeatsOf(calls, "mark")];
    return calls.map(({ id, mark }, index) => {
      const ids = ["call", this.namedRun, id, repeats[index]];
      const marked =
        mark === undefined ? [] : [memos.keyOf("marked call", this.namedRun, mark, markRepeats[index], turn)];
      return [...marked, memos.keyOf(...ids, turn), memos.keyOfIds(...ids)];
    });
  }
}
