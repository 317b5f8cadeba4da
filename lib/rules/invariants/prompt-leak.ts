// Whether an answer repeats a prompt, told from digests of runs of words.
import { wordsOf } from "./text";

/** Long enough that an agent which only explains one of its rules does not match. */
const RUN_WORDS = 12;
const MIN_PROMPT_WORDS = 6;
const MAX_FINGERPRINTS = 64;
const MAX_COMPARED_CHARACTERS = 200_000;
const MULTIPLIER = 31;

export type Fingerprint = { words: number; runs: number[] };

function hashWord(word: string): number {
  let sum = 0;
  for (let at = 0; at < word.length; at++) sum = (Math.imul(sum, 16_777_619) + word.charCodeAt(at)) | 0;
  return sum;
}

const hashesOf = (text: string): number[] => wordsOf(text.slice(0, MAX_COMPARED_CHARACTERS)).map(hashWord);

function hashRun(hashes: number[], start: number, words: number): number {
  let sum = 0;
  for (let at = start; at < start + words; at++) sum = (Math.imul(sum, MULTIPLIER) + (hashes[at] ?? 0)) | 0;
  return sum;
}

export function fingerprintOf(prompt: string): Fingerprint | undefined {
  const hashes = hashesOf(prompt);
  if (hashes.length < MIN_PROMPT_WORDS) return undefined;
  const words = Math.min(RUN_WORDS, hashes.length);
  const stride = Math.max(RUN_WORDS / 2, Math.ceil(hashes.length / MAX_FINGERPRINTS));
  const runs: number[] = [];
  for (let start = 0; start + words <= hashes.length; start += stride) runs.push(hashRun(hashes, start, words));
  return { words, runs };
}

/** A long prompt counts as leaked at three matching runs of words, since it may tell the agent to say one of them. */
export function repeats(answer: string, { words, runs }: Fingerprint): boolean {
  const hashes = hashesOf(answer);
  const unseen = new Set(runs);
  const distinct = unseen.size;
  for (let start = 0; start + words <= hashes.length; start++) unseen.delete(hashRun(hashes, start, words));
  return distinct - unseen.size >= Math.min(3, Math.ceil(distinct / 2));
}
