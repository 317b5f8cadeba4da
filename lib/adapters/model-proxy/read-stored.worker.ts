// All the work on an answer about a conversation that OpenAI stores.
import { z } from "zod";
import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import { type JsonObject, writeJson } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { Problem } from "@/lib/base/problem";
import { MAX_PARTS_PER_REPLY } from "@/lib/formats/providers/protocol";
import { checked, upstreamJson } from "@/lib/formats/providers/reply";
import { jsonField } from "@/lib/rules/fields";
import { nameKey } from "./conversation/sayings";
import { deliveredItems, keysOfItems } from "./withheld-items";

const answerSchema = z.looseObject({
  id: z.string().optional(),
  data: z.array(jsonField).max(MAX_PARTS_PER_REPLY).optional(),
});

interface StoredAnswer {
  /** A conversation, a page of its items, or one item. */
  body: Uint8Array;
  keying: Keying;
  /** The memos of the `itemKeys` that a first reading gave. */
  noted?: [key: string, delivered: boolean][];
}

/** `shown` is the body less the items that were withheld, if `noted` shows any. */
export default defineTask("read-stored", ({ body, keying, noted }: StoredAnswer) => {
  const [keys, answer] = [new MemoKeys(keying), checked(answerSchema, upstreamJson(asBuffer(body).toString()))];
  const items = answer.data ?? [answer as JsonObject];
  const data = noted ? deliveredItems(keys, items, new Map(noted)) : items;
  if (data.length < items.length && !answer.data)
    throw new Problem(403, "item_withheld", "This item is part of a reply that Checksix did not deliver.");
  return {
    nameKeys: answer.id === undefined ? [] : [nameKey(keys, answer.id)],
    itemKeys: keysOfItems(keys, items),
    shown: data.length < items.length ? Buffer.from(writeJson({ ...answer, data })) : undefined,
  };
});
