// Keeps the provider's key from the agent, however an answer spells or splits it, and the agent's from the provider.

import { isObject, type Json, mapStrings, readJson, writeJson } from "@/lib/base/json";
import { type Frame, joined, type Piece } from "@/lib/formats/providers/frame";

const KEY_MASK = "[provider key]";
/** Ordinary words end in fewer characters of a key than this, and so few are its public prefix. */
const MIN_KEY_CHARS = 4;

const CHECKSIX_SECRET = /c6[kt]_[0-9a-f]{64}/g;

/** An agent that prints its environment puts its own key in the conversation. */
export const withoutChecksixKeys = (text: string): string => text.replaceAll(CHECKSIX_SECRET, "[Checksix key]");

/** The key as it is, and as it stands within JSON. */
function spellingsOf(key: string | undefined): string[] {
  if (key === undefined) return [];
  if (!/["\\/]/.test(key)) return [key];
  const quoted = JSON.stringify(key).slice(1, -1);
  return [...new Set([quoted.replaceAll("/", "\\/"), quoted, key])];
}

export const withoutProviderKey = (text: string, key: string | undefined): string =>
  spellingsOf(key).reduce((masked, spelling) => masked.replaceAll(spelling, KEY_MASK), text);

/** They spell out the text again, token by token. */
function dropLogprobs(value: Json | undefined): void {
  if (typeof value !== "object" || value === null) return;
  if (isObject(value) && typeof value.logprobs === "object") value.logprobs = Array.isArray(value.logprobs) ? [] : null;
  if (isObject(value)) delete value.logprobsResult;
  Object.values(value).forEach(dropLogprobs);
}

/** For a body or a frame. One without the key keeps every byte. */
export function maskedAnswer(text: string, key: string | undefined): string {
  const masked = withoutProviderKey(text, key);
  const mayHide = /\\u00[2-7]|\\\\\\?\//.test(masked) || (masked !== text && masked.includes('"logprobs'));
  if (key === undefined || !mayHide) return masked;
  try {
    let found = masked !== text;
    const value = mapStrings(readJson(masked), (decoded) => {
      const hidden = withoutProviderKey(decoded, key);
      found ||= hidden !== decoded;
      return hidden;
    });
    if (!found) return text;
    dropLogprobs(value);
    return writeJson(value);
  } catch {
    // It is not JSON, so nothing in it is escaped.
    return masked;
  }
}

/** The mask goes in the last piece, which cannot have gone to the client yet. */
function hide(pieces: Piece[], start: number, end: number): void {
  let offset = 0;
  for (const piece of pieces) {
    const { text } = piece;
    const [from, to] = [start - offset, end - offset];
    offset += text.length;
    if (to <= 0 || from >= text.length) continue;
    piece.text = text.slice(0, Math.max(0, from)) + (to <= text.length ? KEY_MASK + text.slice(to) : "");
    dropLogprobs(piece.frame.data);
  }
}

/** How much of a text's end could be the beginning of the key. */
function openChars(text: string, key: string): number {
  const end = text.slice(1 - key.length);
  for (let at = end.indexOf(key.charAt(0)); at >= 0; at = end.indexOf(key.charAt(0), at + 1))
    if (key.startsWith(end.slice(at))) return end.length - at;
  return 0;
}

/** Masks a key that a stream splits between frames, and says which frames must wait to see whether it does. */
export class SplitKeyMask {
  readonly #spellings: string[];
  /** For each channel that ends in what may be a key, the pieces that hold it. */
  readonly #open = new Map<string, { pieces: Piece[]; chars: number }>();
  #latest: Frame | undefined;

  constructor(key: string | undefined) {
    this.#spellings = spellingsOf(key);
  }

  take(frame: Frame): void {
    for (const piece of frame.pieces) {
      this.#latest = frame;
      for (const channel of piece.channels) this.#extend(channel, piece);
    }
  }

  /** A letter or two wait only while their channel goes on: reasoning that ends in "s" must not stall the answer. */
  holds(frame: Frame): boolean {
    const isOpen = (piece: Piece, channel: string) => {
      const open = this.#open.get(channel);
      if (!open?.pieces.includes(piece)) return false;
      return open.chars >= MIN_KEY_CHARS || open.pieces.at(-1)?.frame === this.#latest;
    };
    return frame.pieces.some((piece) => piece.channels.some((channel) => isOpen(piece, channel)));
  }

  /** The stream broke off, perhaps within the key, and what had come of it is recorded. */
  cut(): void {
    for (const { pieces, chars } of this.#open.values()) {
      const { length } = joined(pieces);
      if (chars >= MIN_KEY_CHARS && !joined(pieces).endsWith(KEY_MASK)) hide(pieces, length - chars, length);
    }
  }

  #extend(channel: string, piece: Piece): void {
    const pieces = [...(this.#open.get(channel)?.pieces ?? []), piece];
    for (const key of this.#spellings) {
      let at = joined(pieces).indexOf(key);
      for (; at >= 0; at = joined(pieces).indexOf(key, at + KEY_MASK.length)) hide(pieces, at, at + key.length);
    }
    const text = joined(pieces);
    const chars = Math.max(0, ...this.#spellings.map((key) => openChars(text, key)));
    if (chars === 0) return void this.#open.delete(channel);
    while (joined(pieces.slice(1)).length >= chars) pieces.shift();
    this.#open.set(channel, { pieces, chars });
  }
}
