import { isProblem } from "@/lib/base/problem";
import { nameIn } from "@/lib/formats/conversation/reading";
import { nameField } from "@/lib/rules/fields";
import { type Digest, type Sighting, sightingsIn } from "./sightings";
import type { Span } from "./spans";

/** A trace is a run, named by its id. */
export interface Trace {
  run: string;
  conversation?: string;
  /** In order, and each once. */
  sightings: Sighting[];
}

/** Gathers spans that come in any order, and keeps once what they repeat. */
export class Traces {
  readonly #byId = new Map<string, { conversation?: string; first: Map<string, Sighting> }>();

  constructor(private readonly digest: Digest) {}

  /** Returns why it could not be read, if it could not. */
  add(span: Span): string | undefined {
    if (!span.trace || !span.id) return "A span lacks a valid trace id or span id";
    let sightings: Sighting[];
    try {
      sightings = sightingsIn(span, this.digest);
    } catch (error) {
      if (!isProblem(error) && !(error instanceof RangeError)) throw error;
      return `The span ${span.id} cannot be read: ${error.message}`;
    }
    const trace = this.#byId.get(span.trace) ?? { conversation: undefined, first: new Map() };
    this.#byId.set(span.trace, trace);
    trace.conversation ??= nameField.safeParse(nameIn(span.attributes.get("conversation.id"))).data;
    for (const sighting of sightings) {
      const known: Sighting | undefined = trace.first.get(sighting.key);
      if (known && known.at <= sighting.at) known.isHistory &&= sighting.isHistory;
      // It moves to the end, so that the sightings of one span stay in their order.
      else if (!known || trace.first.delete(sighting.key)) trace.first.set(sighting.key, sighting);
    }
    return undefined;
  }

  /** By when their spans ended, which puts a call ahead of its tool, and both ahead of the agent's span around them. */
  all(): Trace[] {
    const traces = [...this.#byId].map(([run, { conversation, first }]) => ({
      run,
      conversation,
      sightings: [...first.values()].sort((a, b) => a.at - b.at),
    }));
    const startOf = ({ sightings }: Trace) => sightings[0]?.at ?? 0;
    // With no span around them, each call of a model is a trace, and repeats those before it.
    const shown = new Set<string>();
    for (const trace of traces.sort((a, b) => startOf(a) - startOf(b))) {
      trace.sightings = trace.sightings.filter(({ key, isHistory }) => !isHistory || !shown.has(key));
      for (const { key } of trace.sightings) shown.add(key);
    }
    return traces.filter(({ sightings }) => sightings.length > 0);
  }
}
