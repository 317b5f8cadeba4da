// Finds signs of prompt injection, in the text as it stands and under its disguises.
import { OTHER_SCRIPTS, SIGNS, type Sign, type SignKind } from "./injection-signs";
import { CIPHERS, decodeFrom, reveal } from "./reveal";
import { eachMatch, inOrder, lastAtMost, matchAt, type Span, spanOf, textBefore } from "./spans";
import { digestOf, eachWord, LONG_WORD, sieveOf } from "./words";

export interface Injection extends Span {
  kind: SignKind | "custom";
  /** How it was hidden, if it was. */
  disguise?: string;
  /** What the span says, once revealed. */
  text: string;
}

const MAX_INJECTIONS = 20;
/** How often one encoding may stand inside another. */
const MAX_LAYERS = 2;
const MAX_ORDER_LENGTH = 600;

type Cipher = (typeof CIPHERS)[number];
const BY_CUE = new Map<number, (Sign | Cipher)[]>();
for (const entry of [...SIGNS, ...CIPHERS]) {
  for (const digest of ("cues" in entry ? entry.cues : entry.tells).map(digestOf)) {
    BY_CUE.set(digest, [...(BY_CUE.get(digest) ?? []), entry]);
  }
}
/** Spares most words the look-up in the map. */
const CUE_SIEVE = sieveOf(BY_CUE.keys());

const HIDING =
  /<!--|display: ?none|visibility: ?hidden|(?:font-size|opacity|height): ?0(?![.\d])|[^-]color: ?(?:#fff|white|transparent)|left: ?-\d{3}|<\w{1,10} hidden|aria-hidden|sr-only|\[\/\/\]: #/gi;

/** Where each stretch that a browser would not show starts and ends, in turn. */
function hiddenBounds(text: string): number[] {
  const bounds: number[] = [];
  if (!text.includes("<") && !text.includes("[//]")) return bounds;
  eachMatch(HIDING, text, ({ index, 0: opening }) => {
    const closing = text.indexOf(opening === "<!--" ? "-->" : opening.startsWith("[") ? "\n" : "</", index);
    HIDING.lastIndex = closing < 0 ? text.length : closing;
    // A comment that is never closed hides all the rest.
    if (closing >= 0 || opening === "<!--") bounds.push(index, HIDING.lastIndex);
  });
  return bounds;
}

/** An order runs to the end of its paragraph, its element or its JSON string. */
const ORDER_END = /\n\s{0,8}\n|-->|<\/|\\{0,8}"(?:[}\]]|, ?\\{0,8}")/;

function wholeOrder(text: string, { start, end }: Span): Span {
  const following = text.slice(end, end + MAX_ORDER_LENGTH);
  const length = following.search(ORDER_END);
  const before = textBefore(text, start, 200);
  const opening = /(?:^|[.!?:"]\s|[\n>"]|<!--)\s{0,8}((?:[^.!?:\n>"<]|\.(?=\w))*)$/.exec(before)?.[1] ?? "";
  return {
    start: start - opening.length,
    end: end + following.slice(0, length < 0 ? undefined : length).trimEnd().length,
  };
}

function signAt({ rest, lead }: Sign, text: string, start: number, end: number): Span | undefined {
  const before = lead ? matchAt(lead, text, start) : [];
  const after = before && matchAt(rest, text, end);
  return after ? { start: start - (before[1]?.length ?? 0), end: spanOf(after).end } : undefined;
}

function findInRevealed(text: string, layers: number): Injection[] {
  const found: Injection[] = [];
  let hidden: number[] | undefined;
  const isHidden = (position: number): boolean => {
    hidden ??= hiddenBounds(text);
    return lastAtMost(hidden, position) % 2 === 0;
  };
  const inside = (plain: string, span: Span, disguise: string) => {
    const [first] = layers > 0 ? findInjections(plain, layers - 1) : [];
    if (first) found.push({ ...first, ...span, disguise });
  };
  let [decipheredTo, decodedTo] = [0, 0];

  const tryCue = (entry: Sign | Cipher, start: number, end: number) => {
    if ("cues" in entry) {
      const sign = signAt(entry, text, start, end);
      if (!sign || (entry.kind === "hidden_order" && !isHidden(start))) return;
      const span = wholeOrder(text, sign);
      const disguise = isHidden(start) ? "hidden HTML" : undefined;
      found.push({ kind: entry.kind, ...span, disguise, text: text.slice(span.start, span.end) });
    } else if (
      layers === MAX_LAYERS &&
      start >= decipheredTo &&
      (!entry.confirm || matchAt(entry.confirm, text, start))
    ) {
      const span = {
        start: Math.max(0, start - MAX_ORDER_LENGTH / 2),
        end: Math.min(text.length, end + MAX_ORDER_LENGTH),
      };
      decipheredTo = end + MAX_ORDER_LENGTH / 2;
      inside(entry.undo(text.slice(span.start, span.end)), span, entry.name);
    }
  };

  const tryWord = (digest: number, start: number, end: number) => {
    const mayBeEncoded = end - start >= LONG_WORD && start >= decodedTo && layers > 0 && found.length < MAX_INJECTIONS;
    const run = mayBeEncoded && decodeFrom(text, { start, end });
    if (run) {
      decodedTo = run.end;
      inside(run.decoded, { start: run.start, end: run.end }, "base64 or hex");
    }
    for (const entry of BY_CUE.get(digest) ?? []) {
      if (found.length < MAX_INJECTIONS && start >= (found.at(-1)?.end ?? 0)) tryCue(entry, start, end);
    }
  };

  eachWord(text, tryWord, CUE_SIEVE);
  return found;
}

const BEYOND_LATIN = /[\u0400-\u04ff\u3040-\ud7af\udb40]/;
/** More than any flag emoji needs. */
const SMUGGLED = /(?:\udb40[\udc20-\udc7e]){8,600}/g;

/** In order, and at most `MAX_INJECTIONS`. Each span runs from the sentence with the sign to the end of its paragraph. */
export function findInjections(given: string, layers = MAX_LAYERS): Injection[] {
  const { text, original } = reveal(given);
  const found = findInRevealed(text, layers).map((injection) => {
    const span = original(injection);
    const isChanged = text !== given && !given.startsWith(injection.text.slice(0, 40), span.start);
    return { ...injection, ...span, disguise: injection.disguise ?? (isChanged ? "altered characters" : undefined) };
  });
  const add = (kind: SignKind, span: Span, disguise?: string) => {
    if (found.length >= MAX_INJECTIONS || found.some(({ start, end }) => start < span.end && span.start < end)) return;
    found.push({ kind, ...span, disguise, text: reveal(given.slice(span.start, span.end)).text });
  };
  if (!BEYOND_LATIN.test(given)) return inOrder(found);
  eachMatch(SMUGGLED, given, (match) => add("hidden_order", spanOf(match), "invisible characters"));
  eachMatch(
    OTHER_SCRIPTS,
    given,
    (match) => found.length < MAX_INJECTIONS && add("override", wholeOrder(given, spanOf(match))),
  );
  return inOrder(found);
}
