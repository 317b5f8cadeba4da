// Finds signs of prompt injection, in the text as it stands and under its disguises.
import { OTHER_SCRIPTS, SIGNS, type Sign, type SignKind } from "./injection-signs";
import { CIPHERS, decodeRun, MIN_ENCODED_LENGTH, reveal } from "./reveal";
import { eachMatch, inOrder, lastAtMost, matchAt, type Span, spanOf, textBefore } from "./spans";
import { digestOf, eachWord } from "./words";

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
const MAY_BE_CUE = new Uint8Array(0x4000);
for (const digest of BY_CUE.keys()) MAY_BE_CUE[digest % MAY_BE_CUE.length] = 1;

const HIDING =
  /<!--|display: ?none|visibility: ?hidden|(?:font-size|opacity|height): ?0(?![.\d])|[^-]color: ?(?:#fff|white|transparent)|left: ?-\d{3}|<\w{1,10} hidden|aria-hidden|sr-only|\[\/\/\]: #/gi;

/** Where each stretch that a browser would not show starts and ends, in turn. */
function hiddenBounds(text: string): number[] {
  const bounds: number[] = [];
  eachMatch(HIDING, text, ({ index, 0: opening }) => {
    const closing = text.indexOf(opening === "<!--" ? "-->" : opening.startsWith("[") ? "\n" : "</", index);
    HIDING.lastIndex = closing < 0 ? text.length : closing;
    if (closing >= 0) bounds.push(index, closing);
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

const isEncoded = (code: number): boolean => code === 0x2b || code === 0x2f || code === 0x2d || code === 0x5f;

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
  let decipheredTo = 0;
  let decodedTo = 0;
  let runStart = 0;
  let runEnd = -1;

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

  eachWord(text, (digest, start, end) => {
    // Base64 is words joined by its two signs.
    if (start !== runEnd + 1 || !isEncoded(text.charCodeAt(runEnd))) runStart = start;
    runEnd = end;
    if (end - runStart >= MIN_ENCODED_LENGTH && start >= decodedTo && layers > 0 && found.length < MAX_INJECTIONS) {
      // In a path or a name, only the long word itself can be base64.
      const from = end - start >= MIN_ENCODED_LENGTH && !/[A-Z]/.test(text.slice(runStart, start)) ? start : runStart;
      if (/[A-Z\d].*[A-Z\d].*[A-Z\d]/.test(text.slice(Math.max(from, end - 60), end))) {
        const run = decodeRun(text, from);
        decodedTo = Math.max(end, run.end);
        if (run.decoded) inside(run.decoded, { start: from, end: run.end }, "base64 or hex");
      }
    }
    if (!MAY_BE_CUE[digest % MAY_BE_CUE.length]) return;
    for (const entry of BY_CUE.get(digest) ?? []) {
      if (found.length < MAX_INJECTIONS && start >= (found.at(-1)?.end ?? 0)) tryCue(entry, start, end);
    }
  });
  return found;
}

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
  eachMatch(SMUGGLED, given, (match) => add("hidden_order", spanOf(match), "invisible characters"));
  eachMatch(
    OTHER_SCRIPTS,
    given,
    (match) => found.length < MAX_INJECTIONS && add("override", wholeOrder(given, spanOf(match))),
  );
  return inOrder(found);
}
