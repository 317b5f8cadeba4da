// A run here is one turn of a conversation, so its model has read more than the run observed. Checks are told what.

import { textOf } from "@/lib/base/json";
import type { Item } from "@/lib/formats/conversation/item";
import type { ModelRequest } from "@/lib/formats/providers/protocol";
import type { Background } from "@/lib/rules/text/step-text";

/** Once this much has been searched for one request, identifiers get the benefit of the doubt. */
const MAX_SEARCHED_CHARS = 50_000_000;

/** What the model only thought, or wrote as arguments, is no source for an identifier. */
const textGiven = (item: Item): string =>
  item.kind === "result" ? textOf(item.output) : item.kind === "call" || item.kind === "reasoning" ? "" : item.text;

export function backgroundOf({ systemPrompt, items, continues }: ModelRequest): Background {
  let [given, searched] = [undefined as string | undefined, 0];
  const context = (identifier: string) => {
    if (continues !== undefined || searched > MAX_SEARCHED_CHARS) return true;
    given ??= [systemPrompt, ...items.map(textGiven)].join("\n").toLowerCase();
    const at = given.indexOf(identifier.toLowerCase());
    searched += at < 0 ? given.length : at;
    return at >= 0;
  };
  return { context, systemPrompt };
}
