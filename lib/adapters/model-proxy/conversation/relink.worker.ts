import { hash } from "node:crypto";
import { type Packed, pack, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { type Item, isInput } from "@/lib/formats/conversation/item";
import type { Policy } from "@/lib/rules/policy/schema";
import { Passage } from "@/lib/rules/text/passage";

/** Clients trim and join a reply's parts in their own ways. */
export const digestOfWords = (text: string): string => hash("sha256", text.replaceAll(/\s+/g, ""), "base64url");

const MAX_TURNS_TRIED = 8;

/** The latest first. A message that ends the request is new, and is no earlier turn. */
function turnsIn(items: Item[]) {
  const turns: { prompt: string; reply: string; unfinished: boolean }[] = [];
  let [reply, isLastSaying, unfinished] = ["", true, true];
  for (const item of items.toReversed()) {
    if (item.kind === "user") {
      if (item !== items.at(-1)) turns.push({ prompt: item.text, reply, unfinished });
      [reply, isLastSaying, unfinished] = ["", true, false];
    } else if (isInput(item)) isLastSaying &&= reply === "";
    else if (item.kind === "assistant" && isLastSaying) reply = item.text + reply;
  }
  return turns.slice(0, MAX_TURNS_TRIED);
}

export const earlierTurnsOf = (items: Item[]) => ({
  turns: turnsIn(items).map(({ prompt, reply, unfinished }) => ({
    prompt: pack(prompt),
    reply: pack(reply),
    unfinished,
  })),
  holdsReply: items.some((item) => !isInput(item)),
});
export type EarlierTurns = ReturnType<typeof earlierTurnsOf>;

/** The digests of each text as the ledger would have it: with secrets masked, and with personal data masked too. */
export default defineTask("relink", ({ texts, patterns }: { texts: Packed<string>[]; patterns: Policy["patterns"] }) =>
  texts.map((text) => {
    const passage = new Passage("content", unpack(text), { patterns });
    const masks = [passage.secrets, passage.secrets.concat(passage.personalData)];
    return masks.map((spans) => digestOfWords(String(passage.masked(spans))));
  }),
);
