// OpenAI keeps a reply in its stored conversation even if the proxy withheld it. These memos tell the two apart.

import type { Memos } from "@/lib/adapters/memos";
import { isObject, type Json } from "@/lib/base/json";
import { responses } from "@/lib/formats/providers/responses";

const keyOf = (memos: Memos, name: string): string => memos.keyOfIds("delivered", name);

export const noteDelivery = (memos: Memos, names: string[], delivered: boolean): Promise<void> =>
  memos.write(names.map((name) => [keyOf(memos, name), delivered]));

const namesOf = (item: Json): string[] =>
  isObject(item) ? [item.call_id, item.id].filter((name) => typeof name === "string") : [];

function mayBeRun(item: Json): boolean {
  try {
    return responses({}).readReply({ output: [item] }).calls.length > 0;
  } catch {
    return true;
  }
}

/** Leaves out the items of withheld replies, and any call that has neither a permit nor a result. */
export async function deliveredItems(memos: Memos, items: Json[]): Promise<Json[]> {
  const noted = await memos.read<boolean>(items.flatMap(namesOf).map((name) => keyOf(memos, name)));
  const isResult = (item: Json) => isObject(item) && String(item.type).endsWith("_output");
  const answered = new Set(items.filter(isResult).flatMap(namesOf));
  return items.filter((item) => {
    const names = namesOf(item);
    if (names.some((name) => answered.has(name))) return true;
    return names.map((name) => noted.get(keyOf(memos, name))).findLast((note) => note !== undefined) ?? !mayBeRun(item);
  });
}
