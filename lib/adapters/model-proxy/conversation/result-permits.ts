// Ties the tool results of a request to the permits that they answer.
import type { Permit } from "@/lib/adapters/gate";
import type { Memos } from "@/lib/adapters/memos";
import type { ToolCall, ToolResult } from "@/lib/formats/conversation/item";

interface Link extends Permit {
  /** How many calls its reply had. */
  calls?: number;
}

/**
 * Numbers the repeats of each id, since some providers give several calls of one reply the same id.
 * A result that is still running leaves its number to the one that ends the call.
 */
function repeatsOf(entries: { id: string; running?: boolean }[]): number[] {
  const counts = new Map<string, number>();
  return entries.map(({ id, running }) => {
    const repeat = (counts.get(id) ?? 0) + 1;
    if (!running) counts.set(id, repeat);
    return repeat;
  });
}

/** The results since the user's message `turn`. The last `latest` of them follow the model's last words. */
export interface Results {
  turn: string;
  all: ToolResult[];
  latest: number;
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
  async find(known: Map<string, unknown>): Promise<Map<ToolResult, Link | undefined>> {
    const { all, latest } = this.results;
    const found = this.#linked(this.#last(latest), known);
    // Some clients put each result straight after its call, so that one reply looks like several.
    const calls = Math.min(all.length, [...found.values()].findLast(Boolean)?.calls ?? 0);
    if (calls <= latest) return found;
    const wider = this.#last(calls);
    const links = this.#linked(wider, await this.memos.read(this.#keysOf(wider).flat()));
    return new Map([...links].filter(([result, link]) => link || found.has(result)));
  }

  remember(turn: string, run: string, permits: { call: ToolCall; decision: string }[]): Promise<void> {
    const repeats = repeatsOf(permits.map(({ call }) => call));
    const calls = permits.length;
    return this.memos.write(
      permits.flatMap(({ call, decision }, index) =>
        this.#keysFor(turn, call.id, repeats[index]).map((key): [string, Link] => [key, { run, decision, calls }]),
      ),
    );
  }

  #last(count: number): ToolResult[] {
    return this.results.all.slice(this.results.all.length - count);
  }

  #linked(results: ToolResult[], known: Map<string, unknown>): Map<ToolResult, Link | undefined> {
    const links = this.#keysOf(results).map((keys) => keys.map((key) => known.get(key)).find(Boolean));
    return new Map(results.map((result, index) => [result, links[index] as Link | undefined]));
  }

  #keysOf(results: ToolResult[]): string[][] {
    const repeats = repeatsOf(results.map(({ callId: id, running }) => ({ id, running })));
    return results.map(({ callId }, index) => this.#keysFor(this.results.turn, callId, repeats[index]));
  }

  /** The first tells apart conversations whose call ids collide. The second survives a history that was trimmed. */
  #keysFor(turn: string, callId: string, repeat: number | undefined): string[] {
    const ids = ["call", this.namedRun, callId, repeat];
    return [this.memos.keyOf(...ids, turn), this.memos.keyOfIds(...ids)];
  }
}
