// A run here is one turn of a conversation, so its model has read more than the run observed. Checks are told what.

import { textOf } from "@/lib/base/json";
import type { Item } from "@/lib/formats/conversation/item";
import type { ModelRequest } from "@/lib/formats/providers/protocol";
import type { Background } from "@/lib/rules/text/step-text";

/** About two million tokens. Past it, identifiers get the benefit of the doubt. */
const MAX_CHARS = 8_000_000;

/** What the model only thought, or wrote as arguments, is no source for an identifier. */
const textGiven = (item: Item): string =>
  item.kind === "result" ? textOf(item.output) : item.kind === "call" || item.kind === "reasoning" ? "" : item.text;

export function backgroundOf({ systemPrompt, items, continues, isCached }: ModelRequest): Background {
  const given = continues === undefined && !isCached ? items.map(textGiven).join("\n") : undefined;
  if (given !== undefined && systemPrompt.length + given.length <= MAX_CHARS) return { systemPrompt, given };
  return { systemPrompt: systemPrompt.slice(0, MAX_CHARS), isPartial: true };
}
