// A policy as a task is given it, and what it adds to the work on a step.
import { LRUCache } from "lru-cache";
import { readJson, writeJson } from "@/lib/base/json";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import type { Policy } from "@/lib/rules/policy/schema";
import { everyList } from "@/lib/rules/policy/tools";

/** A larger one crosses to a worker as text, which that worker reads once. */
const MAX_COPIED_CHARS = 16 * 1024;
/** Compiling this much of schemas and patterns takes a few milliseconds, once. More is never compiled on the main thread. */
const MAX_COMPILED_IN_PLACE_CHARS = 2 * 1024;
/** A pattern that people wrote takes this many times as long as all the built-in scans. */
const WORK_PER_PATTERN = 3;
const MAX_READ_CHARS = 16 * 1024 * 1024;

export type SentPolicy = Policy | string;

interface Weighed {
  sent: SentPolicy;
  /** The size that the pool is told for a step of this many bytes. */
  loadOf(bytes: number): number;
  hasOutputSchemas: boolean;
}

const weighed = new WeakMap<Policy, Weighed>();

export function weigh(policy: Policy): Weighed {
  const known = weighed.get(policy);
  if (known) return known;
  const text = writeJson(policy);
  const tools = everyList(policy).flatMap((list) => Object.values(list));
  const patterns = Object.values(policy.patterns ?? {}).flat();
  // One step meets one tool's schemas, and all the patterns.
  const compiled = [patterns, ...tools.map(({ schema, outputSchema }) => [schema, outputSchema])];
  const isHeavy = compiled.some((part) => writeJson(part).length > MAX_COMPILED_IN_PLACE_CHARS);
  const found = {
    sent: text.length > MAX_COPIED_CHARS ? text : policy,
    loadOf: (bytes: number) => bytes * (1 + WORK_PER_PATTERN * patterns.length) + (isHeavy ? NEVER_IN_PLACE : 0),
    hasOutputSchemas: tools.some(({ outputSchema }) => outputSchema),
  };
  weighed.set(policy, found);
  return found;
}

const read = new LRUCache<string, Policy>({
  maxSize: MAX_READ_CHARS,
  sizeCalculation: (_policy, text) => text.length,
  memoMethod: (text) => readJson(text) as unknown as Policy,
});

export const policyOf = (sent: SentPolicy): Policy => (typeof sent === "string" ? read.memo(sent) : sent);
