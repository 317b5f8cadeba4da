// A file of OTLP exports, as a collector writes it. A trace's spans may be on any of its lines.
import { hash } from "node:crypto";
import type { JsonObject } from "@/lib/base/json";
import { genAiSpansIn, type Span } from "@/lib/formats/traces/spans";
import { stepsOfTrace } from "@/lib/formats/traces/trace-steps";
import { Traces } from "@/lib/formats/traces/traces";

const digest = (text: string): string => hash("sha256", text, "base64url");

export class TraceFile {
  readonly #traces = new Traces(digest);
  readonly #firstLines = new Map<string, number>();

  /** Returns what could not be read. */
  add(exported: JsonObject, line: number): string[] {
    let spans: Span[];
    try {
      spans = genAiSpansIn(exported);
    } catch (error) {
      if (error instanceof RangeError) return ["is nested too deeply"];
      throw error;
    }
    for (const { trace } of spans) if (!this.#firstLines.has(trace)) this.#firstLines.set(trace, line);
    return [...new Set(spans.flatMap((span) => this.#traces.add(span) ?? []))];
  }

  *runs() {
    for (const trace of this.#traces.all()) {
      const read = stepsOfTrace(
        trace,
        { ids: new Set(), open: new Set(), tools: new Set(), history: new Set() },
        digest,
      );
      yield { id: trace.run, line: this.#firstLines.get(trace.run) ?? 1, ...read };
    }
  }
}
