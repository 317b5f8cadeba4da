// A run here is one turn of a conversation, so its model has read more than the run observed. Checks are told what.

import { textOf } from "@/lib/base/json";
import type { Item } from "@/lib/formats/conversation/item";
import type { ModelRequest } from "@/lib/formats/providers/protocol";
import type { Background } from "@/lib/rules/text/step-text";

/** What the model only thought, or wrote as arguments, is no source for an identifier. */
const textGiven = (item: Item): string =>
  item.kind === "result" ? textOf(item.output) : item.kind === "call" || item.kind === "reasoning" ? "" : item.text;

export const backgroundOf = ({ systemPrompt, items, continues, isCached }: ModelRequest): Background =>
  continues === undefined && !isCached
    ? { systemPrompt, given: items.map(textGiven).join("\n") }
    : { systemPrompt, isPartial: true };
