import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import type { Json } from "@/lib/base/json";
import { type Packed, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import type { AdaptersReply } from "@/lib/rules/step";
import { promptKeyOf, writingsOf } from "./authorship";

interface ReplyToRead {
  keying: Keying;
  reply: Packed<AdaptersReply>;
  content: Packed<Json> | undefined;
}

export default defineTask("adapters-reply", (input: ReplyToRead) => {
  const [keys, content] = [new MemoKeys(input.keying), unpack(input.content ?? "")];
  const { id, after, prompt, continues, calls } = unpack(input.reply);
  const writings = writingsOf(
    keys,
    { before: after, prompt: promptKeyOf(keys, prompt), continues },
    {
      text: typeof content === "string" ? content : "",
      calls: calls.map((call) => ({ kind: "call", ...call })),
      names: id === undefined ? [] : [id],
    },
  );
  return { writings, tools: calls.map(({ tool }) => tool.slice(0, MAX_NAME_LENGTH + 1)) };
});
