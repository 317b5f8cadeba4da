import { hash } from "node:crypto";
import { type Packed, pack, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { type Item, isInput } from "@/lib/formats/conversation/item";
import { maskSpans, type Span } from "@/lib/rules/text/spans";
import { squeezed } from "./sayings";

export const digestOfWords = (text: string): string => hash("sha256", squeezed(text), "base64url");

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

export interface SentText {
  text: Packed<string>;
  length: number;
}

const sentText = (text: string): SentText => ({ text: pack(text), length: text.length });

export const earlierTurnsOf = (items: Item[]) => ({
  turns: turnsIn(items).map(({ prompt, reply, unfinished }) => ({
    prompt: sentText(prompt),
    reply: sentText(reply),
    unfinished,
  })),
  lastPrompt: sentText(items.findLast((item) => item.kind === "user")?.text ?? ""),
  holdsReply: items.some((item) => !isInput(item)),
});
export type EarlierTurns = ReturnType<typeof earlierTurnsOf>;

/** The digests of a text as the ledger may have it: whole, and under each of the masks. */
export default defineTask("relink", ({ text, masks }: { text: Packed<string>; masks: Span[][] }) => {
  const whole = unpack(text);
  return [...new Set([[], ...masks].map((mask) => digestOfWords(maskSpans(whole, mask))))];
});
