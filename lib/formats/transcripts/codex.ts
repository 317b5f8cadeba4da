// A rollout of Codex, as it is kept under ~/.codex/sessions. Its events repeat its items, so only usage is read from them.
import { isObject, type Json, type JsonObject, readJsonOr } from "@/lib/base/json";
import { textIn, typeOf } from "@/lib/formats/conversation/content";
import { nameIn } from "@/lib/formats/conversation/reading";
import type { SessionFormat } from "./session";

/** What Codex itself writes in the user's name. */
const NOT_TYPED = /^(?:<([a-z]+(?:_[a-z]+)+)>.*<\/\1>$|# AGENTS\.md instructions)/s;

const fieldsOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** A reply's usage goes with an item that is sure to become a step. */
const isChargeable = (item: JsonObject): boolean => item.role === "assistant" || typeOf(item).endsWith("_call");

function withStatus(item: JsonObject): JsonObject {
  const { metadata } = fieldsOf(typeof item.output === "string" ? readJsonOr(item.output, null) : null);
  const { exit_code: code } = fieldsOf(metadata);
  return typeof code === "number" ? { ...item, ok: code === 0 } : item;
}

export const codex: SessionFormat = {
  recognises: ({ type, payload, timestamp }) =>
    typeof type === "string" && isObject(payload) && timestamp !== undefined,

  open(turns) {
    let [session, prompts] = ["", 0];
    let model: Json | undefined;
    let total: Json | undefined;

    /** The same count is sent again whenever the rate limits change. */
    function charge({ total_token_usage, last_token_usage }: JsonObject, line: number): void {
      const { total_tokens: now } = fieldsOf(total_token_usage);
      if (now === undefined || now === total) return;
      total = now;
      const { cached_input_tokens, ...counts } = fieldsOf(last_token_usage);
      const usage = { ...counts, input_tokens_details: { cached_tokens: cached_input_tokens } };
      const { messages } = turns.of(session, line);
      const reply = messages.findLast(isChargeable);
      if (reply && !reply.usage) Object.assign(reply, { model, usage });
      else messages.push({ role: "assistant", content: "", model, usage });
    }

    return ({ type, payload, timestamp }, line) => {
      const item = fieldsOf(payload);
      if (type === "session_meta" && nameIn(item.id) !== session) [session, prompts, total] = [nameIn(item.id), 0, 0];
      else if (type === "turn_context") model = item.model;
      else if (type === "event_msg" && item.type === "token_count") charge(fieldsOf(item.info), line);
      if (type !== "response_item" || item.type === "ghost_snapshot") return;
      const isContext = item.role === "user" && NOT_TYPED.test(textIn(item.content).trim());
      const isPrompt = item.role === "user" && !isContext;
      const turn = isPrompt
        ? turns.begin(session, line, session && `${session}-${++prompts}`)
        : turns.of(session, line);
      turn.messages.push({ ...withStatus(item), ...(isContext && { role: "system" }), timestamp });
    };
  },
};
