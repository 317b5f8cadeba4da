// Gemini often gives a call no id, and clients drop ids or make up their own. So a call goes by its tool's name, and a
// mark tells it from the others wherever the client has kept it as it was.
import { hash } from "node:crypto";
import { canonicalJson } from "@/lib/base/json";
import { type Item, isClientCall, isInput } from "@/lib/formats/conversation/item";
import { MAX_PARTS_PER_REPLY } from "./protocol";

/** A result answers the call with its id, or else the first unanswered call of its tool. */
export function withMarks(items: Item[]): Item[] {
  const waiting = new Map<string, { id: string; mark: string }[]>();
  /** Of the calls in one reply, only the first has one. */
  let signature: string | undefined;
  return items.map((item, place) => {
    if (isInput(item)) signature = undefined;
    if (isClientCall(item)) {
      signature = item.mark ?? signature;
      const mark = hash("sha256", canonicalJson([item.tool, item.args, signature ?? item.id]), "base64url");
      const calls = waiting.get(item.tool) ?? [];
      waiting.set(item.tool, calls);
      calls.push({ id: item.id, mark });
      return { ...item, id: item.tool, mark };
    }
    // Words to the user end a turn, and a call that it left unanswered must not take a later result.
    if (item.kind === "user" && items[place - 1]?.kind === "assistant") waiting.clear();
    if (item.kind !== "result" || item.byProvider || !item.tool) return item;
    const calls = waiting.get(item.tool) ?? [];
    const at = Math.max(
      0,
      calls.slice(0, MAX_PARTS_PER_REPLY).findIndex(({ id }) => id === item.callId),
    );
    const [call] = item.running ? calls.slice(at, at + 1) : calls.splice(at, 1);
    return { ...item, callId: item.tool, mark: call?.mark };
  });
}
