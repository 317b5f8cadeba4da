// What had been seen of each argument when a tool that changes something was called with it.
import { Datum, isUnknown, Scope, type Value } from "@/lib/rules/cel/values";
import type { Past } from "@/lib/rules/run/call-log";
import { type Conversation, permittedCalls } from "./conversation";
import { type Fields, type Id, isFieldName, isId, keyOf, type Sighting, sightingsIn } from "./sources";

/** One value of one argument, in one call. */
export interface Use {
  conversation: Conversation;
  tool: string;
  argument: string;
  /** The argument is a list, and this is one of its items. */
  isItem: boolean;
  id: Id;
  /** The latest at each source, by `keyOf`. */
  sightings: Map<string, Sighting>;
}

export class Survey {
  readonly uses: Use[] = [];
  /** The conversations in which each tool was called. */
  readonly callers = new Map<string, Set<Conversation>>();
  /** By source, every record that it has shown, acted on or not. */
  readonly records = new Map<string, Map<Id, Fields>>();
  /** The tools that were ever given more than one argument. */
  readonly takeMany = new Set<string>();
  readonly #sightings = new WeakMap<Datum, Map<Id, Sighting[]>>();
  readonly #scope = new Scope(Number.POSITIVE_INFINITY, "sent");

  constructor(readonly changesSomething: (tool: string) => boolean) {}

  add(conversation: Conversation): void {
    for (const { tool, args, past } of permittedCalls(conversation)) {
      this.callers.set(tool, (this.callers.get(tool) ?? new Set()).add(conversation));
      const given = new Datum(args).read(this.#scope);
      if (!(given instanceof Map)) continue;
      if (given.size > 1) this.takeMany.add(tool);
      const earlier = this.changesSomething(tool) && this.#seenIn(past);
      if (!earlier) continue;
      for (const [argument, value] of given) {
        if (!isFieldName(argument)) continue;
        const isItem = Array.isArray(value);
        const ids: Value[] = isItem ? value : [value];
        for (const id of ids.filter(isId)) {
          const sightings = new Map(earlier.flatMap((seen) => seen.get(id) ?? []).map((each) => [keyOf(each), each]));
          this.uses.push({ conversation, tool, argument, isItem, id, sightings });
        }
      }
    }
  }

  /** Undefined where a result is no longer known, since the value may have stood in it. */
  #seenIn({ calls }: Past): Map<Id, Sighting[]>[] | undefined {
    const seen: Map<Id, Sighting[]>[] = [];
    for (const { link, args, state, output } of calls) {
      if (state !== "ok" || !output) continue;
      if (isUnknown(output.read(this.#scope))) return undefined;
      seen.push(this.#sightings.get(output) ?? this.#index(link.tool, args, output));
    }
    return seen;
  }

  #index(tool: string, args: Datum, output: Datum): Map<Id, Sighting[]> {
    const sightings = sightingsIn(tool, args.read(this.#scope), output.read(this.#scope));
    this.#sightings.set(output, sightings);
    for (const [id, places] of sightings) {
      for (const place of places) {
        const key = keyOf(place);
        if (place.record) this.records.set(key, (this.records.get(key) ?? new Map()).set(id, place.record));
      }
    }
    return sightings;
  }
}
