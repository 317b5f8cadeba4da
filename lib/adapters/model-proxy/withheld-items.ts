// OpenAI keeps a reply in its stored conversation even if the proxy withheld it. A memo for each of its names says
// whether the client got it.

import type { MemoKeys } from "@/lib/adapters/memo-keys";
import { isObject, type Json } from "@/lib/base/json";
import type { Reply } from "@/lib/formats/providers/protocol";
import { responses } from "@/lib/formats/providers/responses";

export const deliveryKeys = (keys: MemoKeys, { names = [], calls = [] }: Partial<Reply>): string[] =>
  names.concat(calls.map(({ id }) => id)).map((name) => keys.keyOfIds("delivered", name));

const namesOf = (item: Json): string[] =>
  isObject(item) ? [item.call_id, item.id].filter((name) => typeof name === "string") : [];

function mayBeRun(item: Json): boolean {
  try {
    return responses.readReply({ output: [item] }, {}).calls.length > 0;
  } catch {
    return true;
  }
}

/** The memos that `deliveredItems` should be given. */
export const keysOfItems = (keys: MemoKeys, items: Json[]): string[] =>
  deliveryKeys(keys, { names: items.flatMap(namesOf) });

/** Leaves out the items of withheld replies, and any call that has neither a permit nor a result. */
export function deliveredItems(keys: MemoKeys, items: Json[], noted: Map<string, boolean>): Json[] {
  const isResult = (item: Json) => isObject(item) && String(item.type).endsWith("_output");
  const answered = new Set(items.filter(isResult).flatMap(namesOf));
  return items.filter((item) => {
    if (namesOf(item).some((name) => answered.has(name))) return true;
    const notes = keysOfItems(keys, [item]).map((key) => noted.get(key));
    return notes.findLast((note) => note !== undefined) ?? !mayBeRun(item);
  });
}
