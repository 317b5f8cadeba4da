// A policy as a task is given it, and what it adds to the work on a step.

import { LRUCache } from "lru-cache";
import { readJson, writeJson } from "@/lib/base/json";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import { takingTurns } from "@/lib/base/turns";
import type { Policy, ToolList, ToolLists } from "@/lib/rules/policy/schema";
import { anyToolHas, everyList } from "@/lib/rules/policy/tools";

/** A larger one crosses to a worker as text, which that worker reads once. */
const MAX_COPIED_CHARS = 16 * 1024;
/** Compiling this much of schemas and patterns takes a few milliseconds, once. More is never compiled on the main thread. */
const MAX_COMPILED_IN_PLACE_CHARS = 2 * 1024;
/** A pattern that people wrote takes this many times as long as all the built-in scans. */
const WORK_PER_PATTERN = 3;
/** Nor is a larger policy ever parsed there. */
const MAX_READ_IN_PLACE_CHARS = 256 * 1024;
const MAX_READ_CHARS = 16 * 1024 * 1024;

/** Each layer's list of tools is a text of its own, since many agents share it. */
export type SentPolicy = Policy | { settings: string; tools?: string; toolLists?: ToolLists<string> };

const mapLists = <From, To>(lists: ToolLists<From>, change: (list: From) => To): ToolLists<To> =>
  "list" in lists
    ? { list: change(lists.list) }
    : { ...lists, first: mapLists(lists.first, change), second: mapLists(lists.second, change) };

const listTexts = new WeakMap<ToolList, string>();

function textOfList(list: ToolList): string {
  const text = listTexts.get(list) ?? writeJson(list);
  listTexts.set(list, text);
  return text;
}

const takesLongToCompile = (part: unknown): boolean => writeJson(part).length > MAX_COMPILED_IN_PLACE_CHARS;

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
  const { tools, toolLists, ...others } = policy;
  const [settings, lists] = [writeJson(others), everyList(policy)];
  const size = lists.reduce((sum, list) => sum + textOfList(list).length, settings.length);
  const patterns = Object.values(policy.patterns ?? {}).flat();
  // One step meets one tool's schemas, and all the patterns.
  const isHeavy =
    size > MAX_READ_IN_PLACE_CHARS ||
    takesLongToCompile(patterns) ||
    lists.some((list) =>
      Object.values(list).some(({ schema, outputSchema }) => takesLongToCompile([schema, outputSchema])),
    );
  const texts = {
    settings,
    tools: tools && textOfList(tools),
    toolLists: toolLists && mapLists(toolLists, textOfList),
  };
  const found = {
    sent: size > MAX_COPIED_CHARS ? texts : policy,
    loadOf: (bytes: number) => bytes * (1 + WORK_PER_PATTERN * patterns.length) + (isHeavy ? NEVER_IN_PLACE : 0),
    hasOutputSchemas: anyToolHas(policy, "outputSchema"),
  };
  weighed.set(policy, found);
  return found;
}

/** A list of the largest size takes tens of milliseconds to go through, once, so each pass has a turn of its own. */
export async function weighInTurns(policy: Policy): Promise<Weighed> {
  if (weighed.has(policy)) return weigh(policy);
  const giveTurn = takingTurns();
  for (const tools of everyList(policy)) {
    textOfList(tools);
    await giveTurn();
    anyToolHas({ tools }, "outputSchema");
    await giveTurn();
  }
  return weigh(policy);
}

const read = new LRUCache<string, object>({
  maxSize: MAX_READ_CHARS,
  sizeCalculation: (_value, text) => text.length,
  memoMethod: (text) => readJson(text) as object,
});

const readList = (text: string) => read.memo(text) as ToolList;

export function policyOf(sent: SentPolicy): Policy {
  if (!("settings" in sent)) return sent;
  const { settings, tools, toolLists } = sent;
  return {
    ...(read.memo(settings) as Policy),
    tools: tools === undefined ? undefined : readList(tools),
    toolLists: toolLists && mapLists(toolLists, readList),
  };
}
