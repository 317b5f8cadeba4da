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

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;
const isLetter = (code: number): boolean => (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;

/** Visits each run of ASCII letters and digits, and makes no strings on the way. */
export function eachWord(
  text: string,
  visit: (digest: number, start: number, end: number, hasDigit: boolean) => void,
): void {
  const { length } = text;
  for (let at = 0; at < length; at++) {
    const start = at;
    let hash = SEED;
    let hasDigit = false;
    for (; at < length; at++) {
      const code = text.charCodeAt(at);
      if (isDigit(code)) hasDigit = true;
      else if (!isLetter(code)) break;
      hash = mix(hash, code);
    }
    if (at > start) visit(finish(hash), start, at, hasDigit);
  }
}

/** Sorted, so that they do not tell which word followed which. */
export function packDigests(digests: ReadonlySet<number>): string {
  const bytes = Buffer.allocUnsafe(digests.size * DIGEST_BYTES);
  let offset = 0;
  for (const digest of new Uint32Array(digests).sort()) offset = bytes.writeUIntBE(digest, offset, DIGEST_BYTES);
  return bytes.toString("base64");
}

export function unpackDigests(packed: string): number[] {
  const bytes = Buffer.from(packed, "base64");
  const digests: number[] = [];
  for (let at = 0; at < bytes.length; at += DIGEST_BYTES) digests.push(bytes.readUIntBE(at, DIGEST_BYTES));
  return digests;
}
