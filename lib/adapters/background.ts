// A run here is one turn of a conversation, so its model has read more than the run observed. Checks are told what.

import type { Participant } from "@/lib/features/runs/participant";
import type { ModelRequest } from "@/lib/formats/providers/protocol";
import type { Circumstances } from "@/lib/rules/check";
import type { Step } from "@/lib/rules/step";

/** Searching happens under the ledger's lock. Past this, identifiers get the benefit of the doubt. */
const MAX_SEARCHED_CHARS = 50_000_000;

export const backgrounds = new WeakMap<Step, Circumstances>();

/** Hooks do not see the conversation, so nothing can be said to be missing from it. */
export const UNSEEN_BACKGROUND: Circumstances = { context: () => true };

export function backgroundOf({ systemPrompt, items, continues }: ModelRequest): Circumstances {
  let [given, searched] = [undefined as string | undefined, 0];
  const context = (identifier: string) => {
    given ??= [systemPrompt, ...items.map(({ text }) => text)].join("\n").toLowerCase();
    searched += given.length;
    return continues !== undefined || searched > MAX_SEARCHED_CHARS || given.includes(identifier.toLowerCase());
  };
  return { context, systemPrompt };
}

const NO_PART = {};

export const supplyBackground: Participant = (step) => {
  const background = backgrounds.get(step);
  return background ? { circumstances: () => background } : NO_PART;
};
