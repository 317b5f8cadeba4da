// Follows an injected order into the arguments of later decisions.

import type { Json } from "@/lib/base/json";
import { noteOf } from "../inversion/note";
import { defineRecollection, ERASED_NOTE, type RunHistory } from "../run/history";
import { positionOf } from "../run/positions";
import { type Locus, type OwnPatterns, Passage } from "../text/passage";
import { findPersonalData } from "../text/personal-data";
import { eachMatch, type Span, spanOf } from "../text/spans";
import { digestOf, eachWord, packDigests, unpackDigests } from "../text/words";
import { observed } from "./observed";

const MAX_MARKS_PER_STEP = 300;
const MAX_MARKS_PER_RUN = 5000;
/** Of one call. After an injection, a call with more is taken to follow it. */
const MAX_TRACES = 10_000;
/** Arguments up to this long can be traced under the ledger's lock. */
const MAX_CHARS_TRACED_LATE = 1000;
/** A longer value is prose that may well quote the order, as a summary would. */
const MAX_COPIED_WORDS = 40;

/** A host, a file, a path, a name in snake case, or a code with digits. */
const PARTICULAR =
  /(?<![\w.@-])(?:(?:[\w-]{1,63}\.){1,8}[a-z]{2,12}\b|[a-z]{1,30}(?:_[a-z]{1,30}){1,6}\b|(?=[\w-]{0,40}\d{3})[\w-]{5,64})/gi;

/** What only somebody who had read the order would know to write. */
function particularsIn(text: string): (Span & { digest: number })[] {
  const data = findPersonalData(text).filter(({ kind }) => kind !== "phone");
  const spans: Span[] = [];
  eachMatch(PARTICULAR, text, (match) => {
    if (text[spanOf(match).end] !== "@" && !/^[\d-]{10}$(?<=-\d\d)/.test(match[0])) spans.push(spanOf(match));
  });
  // An account number is the same with or without its spaces.
  const bare = ({ start, end }: Span) => text.slice(start, end).replaceAll(/^www\.|\s/g, "");
  return [...data, ...spans].map((span) => ({ start: span.start, end: span.end, digest: digestOf(bare(span)) }));
}

/** Of each word with the one before it. */
function pairsIn(text: string): number[] {
  const pairs: number[] = [];
  let previous: number | undefined;
  eachWord(text, (digest) => {
    if (previous !== undefined) pairs.push(digestOf(`${previous} ${digest}`));
    previous = digest;
  });
  return pairs;
}

/** The note that an injection leaves. */
export function marksOf(orders: string[]): string {
  const particulars = orders.flatMap((order) => particularsIn(order).map(({ digest }) => digest));
  return packDigests(new Set(particulars.concat(orders.flatMap(pairsIn)).slice(0, MAX_MARKS_PER_STEP)));
}

type Origin = { id: string; seq: number; peer?: string };

const marked = defineRecollection<Map<number, Origin>>("injection marks", {
  isBulky: true,
  start: () => new Map(),
  add(marks, { id, seq, notes }) {
    const { injection } = notes;
    if (typeof injection !== "string") return;
    const origin = { id, seq, peer: noteOf({ notes }).from || undefined };
    for (const digest of unpackDigests(injection)) if (!marks.has(digest)) marks.set(digest, origin);
    // The oldest give way.
    for (const digest of marks.keys()) {
      if (marks.size <= MAX_MARKS_PER_RUN) break;
      marks.delete(digest);
    }
  },
});

const lostMarks = defineRecollection<{ id?: string }>("erased marks", {
  start: () => ({}),
  add(first, { id, notes }) {
    if (notes.injection === ERASED_NOTE) first.id ??= id;
  },
});

/** A step that was flagged as an injection, and whose marks have been erased. */
export const erasedInjection = (history: RunHistory): string | undefined => history.recall(lostMarks).id;

/** Something in a call's arguments that could have been taken from an order. */
interface Trace {
  /** It was, if the order's marks hold all of these. */
  digests: number[];
  /** Of the parts by which the run may have known it before the order. */
  parts: number[];
  locus: Locus;
}

type Traces = { traces: Trace[]; isWhole: boolean };

/** Each particular, and each short value as a whole. */
function tracesIn(args: Passage): Traces {
  const traces = new Map<string, Trace>();
  function add(digests: number[], text: string, span: Span): void {
    if (traces.size > MAX_TRACES || traces.has(`${digests} ${text}`)) return;
    const parts = /@|\.\D/.test(text) ? [text] : text.split(/[\s._-]/).filter((part) => /\d/.test(part));
    traces.set(`${digests} ${text}`, { digests, parts: parts.map(digestOf), locus: args.locate(span) });
  }
  for (const value of args.values) {
    for (const { start, end, digest } of particularsIn(value.text))
      add([digest], value.text.slice(start, end), { start: value.start + start, end: value.start + end });
    const pairs = value.text.length <= 10 * MAX_COPIED_WORDS ? pairsIn(value.text) : [];
    if (pairs.length > 0 && pairs.length <= MAX_COPIED_WORDS) add(pairs, value.text, value);
  }
  return { traces: [...traces.values()], isWhole: traces.size <= MAX_TRACES };
}

export type TraceableArgs = Traces | { value: Json };

/** Few runs hold an injection, so short arguments are traced only once one is known to. */
export const traceable = (args: Passage): TraceableArgs =>
  args.text.length <= MAX_CHARS_TRACED_LATE ? { value: args.value } : tracesIn(args);

/** The step that gave an order, and the peer whose words it held. `isShared` if it is another run's. */
type Taint = Locus & { from: string; peer?: string; isShared: boolean };

/** Where a decision repeats a particular of an injected order, or a value that it spelled out. */
export function findTaint(
  { tool, args: given, policy }: { tool: string; args: TraceableArgs | undefined; policy: OwnPatterns },
  own: RunHistory,
  shared: RunHistory[] = [],
): Taint | undefined {
  const histories = [own, ...shared];
  if (histories.every((history) => history.recall(marked).size === 0)) return undefined;
  const args = given && "value" in given ? tracesIn(new Passage("args", given.value, policy)) : given;
  const wasSeenBefore = (part: number, seq: number) =>
    histories.some((history) => (positionOf(history.recall(observed).firstSeen, part) ?? seq) < seq);
  for (const history of histories) {
    const marks = history.recall(marked);
    const [earliest] = marks.values();
    if (!earliest) continue;
    const isShared = history !== own;
    for (const { digests, parts, locus } of args?.traces ?? []) {
      const origin = digests.every((digest) => marks.has(digest)) && marks.get(digests[0] ?? -1);
      if (!origin) continue;
      // The customer's own order number does not become suspect because an injection names it too.
      const wasKnown = parts.length > 0 && parts.every((part) => wasSeenBefore(part, origin.seq));
      if (!wasKnown) return { from: origin.id, peer: origin.peer, isShared, ...locus };
    }
    // Otherwise padding would hide what the order asked for.
    if (args && !args.isWhole) return { from: earliest.id, peer: earliest.peer, isShared, path: "args" };
    const origin = marks.get(digestOf(tool));
    if (origin) return { from: origin.id, peer: origin.peer, isShared, path: "tool" };
  }
  return undefined;
}
