// A session of Claude Code, as it is kept under ~/.claude/projects.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { textIn, typeOf } from "@/lib/formats/conversation/content";
import { nameIn } from "@/lib/formats/conversation/reading";
import type { SessionFormat } from "./session";

/** Lines that name no session. */
const BOOKKEEPING = ["leafUuid", "snapshot"];
/** What Claude Code itself writes in the user's name. */
const NOT_TYPED = /^(?:<(?:local-command-\w+|bash-std\w+|system-reminder)>|\[Request interrupted by user)/;

const blocksOf = (content: Json | undefined): Json[] => [content ?? []].flat();
const isResult = (block: Json): boolean => isObject(block) && typeOf(block) === "tool_result";

export const claudeCode: SessionFormat = {
  recognises: (record) =>
    typeOf(record) !== "" &&
    !("messages" in record || "role" in record) &&
    ["sessionId", ...BOOKKEEPING].some((field) => field in record),

  open(turns) {
    // A session that was resumed repeats its lines.
    const seen = new Set<Json>();
    return (record, line) => {
      const { uuid, message, attachment, timestamp } = record;
      if (uuid && seen.has(uuid)) return;
      if (uuid) seen.add(uuid);
      const thread = `${record.sessionId} ${record.isSidechain ? (record.agentId ?? "subagent") : ""}`;
      const add = (said: JsonObject, turn = turns.of(thread, line)) => void turn.messages.push({ ...said, timestamp });
      if (isObject(attachment)) return add({ role: "system", content: [attachment] });
      if (!isObject(message)) return;
      const { id, role, content, model, usage } = message;
      if (role === "assistant") {
        // Each block of a reply has a line, and each line has the usage of the whole reply so far.
        const begun = id && turns.of(thread, line).messages.findLast((earlier) => earlier.id === id);
        if (begun) Object.assign(begun, { content: [...blocksOf(begun.content), ...blocksOf(content)], usage });
        else add({ id, role, content, model, usage });
      } else if (blocksOf(content).some(isResult)) add({ role, content });
      else if (record.isMeta || record.isCompactSummary || NOT_TYPED.test(textIn(content)))
        add({ role: "system", content });
      else add({ role, content }, turns.begin(thread, line, nameIn(uuid)));
    };
  },
};
