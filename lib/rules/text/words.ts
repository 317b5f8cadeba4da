// Short digests of words. Checks keep these of earlier steps, and never the words.
import { Buffer } from "node:buffer";

/** With 24 bits, many texts share each digest, and two words of one run seldom do. */
const DIGEST_BYTES = 3;
const SEED = 0x811c9dc5 | 0;

/** FNV-1a. Setting bit 5 folds the case of ASCII letters, and leaves digits as they are. */
const mix = (hash: number, code: number): number => Math.imul(hash ^ (code | 0x20), 0x01000193);
const finish = (hash: number): number => (hash ^ (hash >>> 24)) & 0xffffff;

export function digestOf(word: string): number {
  let hash = SEED;
  for (let at = 0; at < word.length; at++) hash = mix(hash, word.charCodeAt(at));
  return finish(hash);
}

const IN_WORD = Uint8Array.from({ length: 0x80 }, (_, code) => Number(/[a-z\d]/i.test(String.fromCharCode(code))));
const isInWord = (code: number): boolean => code < 0x80 && IN_WORD[code] === 1;
const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

const SIEVE_MASK = 0x3fff;
/** Such a word may be encoded text, so it passes every sieve. */
export const LONG_WORD = 16;

/** Lets these digests through, and few others. */
export function sieveOf(digests: Iterable<number>): Uint8Array {
  const sieve = new Uint8Array(SIEVE_MASK + 1);
  for (const digest of digests) sieve[digest & SIEVE_MASK] = 1;
  return sieve;
}

/** Visits each run of ASCII letters and digits, or those that pass a sieve, and makes no strings on the way. */
export function eachWord(
  text: string,
  visit: (digest: number, start: number, end: number) => void,
  sieve?: Uint8Array,
): void {
  let start = 0;
  let hash = SEED;
  for (let at = 0, { length } = text; at <= length; at++) {
    const code = at < length ? text.charCodeAt(at) : 0;
    if (isInWord(code)) {
      hash = mix(hash, code);
      continue;
    }
    if (at > start && (!sieve || at - start >= LONG_WORD || sieve[finish(hash) & SIEVE_MASK] === 1))
      visit(finish(hash), start, at);
    start = at + 1;
    hash = SEED;
  }
}

/** Adds the digest of each word that has a digit in it, and stops past `limit`. */
export function gatherNumberedWords(text: string, digests: Set<number>, limit: number): void {
  for (let at = 0, { length } = text; at < length; at++) {
    if (!isDigit(text.charCodeAt(at))) continue;
    while (at > 0 && isInWord(text.charCodeAt(at - 1))) at--;
    let hash = SEED;
    for (; at < length && isInWord(text.charCodeAt(at)); at++) hash = mix(hash, text.charCodeAt(at));
    if (digests.add(finish(hash)).size > limit) return;
  }
}

/** Sorted, so that they do not tell which word followed which. */
export function packDigests(digests: ReadonlySet<number>): string {
  const bytes = Buffer.allocUnsafe(digests.size * DIGEST_BYTES);
  let offset = 0;
  for (const digest of new Uint32Array([...digests]).sort()) offset = bytes.writeUIntBE(digest, offset, DIGEST_BYTES);
  return bytes.toString("base64");
}

export function unpackDigests(packed: string): number[] {
  const bytes = Buffer.from(packed, "base64");
  const digests: number[] = [];
  for (let at = 0; at < bytes.length; at += DIGEST_BYTES) digests.push(bytes.readUIntBE(at, DIGEST_BYTES));
  return digests;
}
