import { z } from "zod";
import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import { parse } from "@/lib/base/parse";
import { pack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { parseJson } from "@/lib/base/wire/body";
import type { Item } from "@/lib/formats/conversation/item";
import { nameField } from "@/lib/rules/fields";
import { modelsCallSchema } from "@/lib/rules/step";
import { toolFailed } from "@/lib/rules/tool-failure";
import { tracesOf } from "./authorship";

const MAX_ITEMS = 100;

const itemSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["user", "assistant"]), text: z.string() }),
  modelsCallSchema.extend({ kind: z.literal("call"), after: nameField }),
  z.object({ kind: z.literal("result"), callId: z.string(), output: z.string() }),
]);

/** The end of what a model is about to read. The `after` of a call stands for all that came before it. */
export const historySchema = z.object({
  items: z.array(itemSchema).max(MAX_ITEMS),
  continues: z.string().optional(),
  parentToken: nameField.optional(),
});

export default defineTask("adapters-history", ({ keying, body }: { keying: Keying; body: Uint8Array }) => {
  const { items: given, continues, parentToken } = parse(historySchema, parseJson(body));
  const items = given.map(
    (item): Item => (item.kind === "result" ? { ...item, failed: toolFailed({ output: item.output }) } : item),
  );
  const afters = given.map((item) => (item.kind === "call" ? item.after : undefined));
  return {
    traces: tracesOf(new MemoKeys(keying), { items, continues }, afters),
    results: items.map((item) => (item.kind === "result" ? pack(item) : undefined)),
    parentToken,
  };
});
