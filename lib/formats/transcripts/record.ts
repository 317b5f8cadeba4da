// Finds the messages in a record: the conversation, and the reply that a log keeps beside it.

import { canonicalJson, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { invalid } from "@/lib/base/problem";
import { isMessage, translated } from "@/lib/formats/conversation/formats";
import { parsedOutput } from "@/lib/rules/checks/tool-result";

const CONVERSATION_FIELDS = ["messages", "conversation", "conversations", "items", "input", "contents"];
const REPLY_FIELDS = ["response", "output", "choices", "candidates", "completion"];

const isBlank = (value: Json | undefined): boolean =>
  !value || (typeof value === "object" && Object.keys(value).length === 0);

/** Text, a message, a provider's whole answer or a list of these. Undefined for anything else. */
function replyIn(given: Json | undefined): JsonObject[] | undefined {
  if (isBlank(given)) return [];
  if (typeof given === "string") {
    const parsed = parsedOutput(given);
    return (typeof parsed === "object" && replyIn(parsed)) || [{ role: "assistant", content: given }];
  }
  if (Array.isArray(given)) {
    const replies = given.map(replyIn);
    return replies.every((reply) => reply !== undefined) ? replies.flat() : undefined;
  }
  if (!isObject(given)) return undefined;
  const { choices, message, output, body, text, model, usage } = given;
  if (isMessage(given)) return [given];
  const { candidates, content, modelVersion, usageMetadata } = given;
  const inner =
    choices ?? candidates ?? message ?? output ?? body ?? text ?? (isMessage(content) ? content : undefined);
  const [first, ...others] = (inner !== undefined && replyIn(inner)) || [];
  if (!first) return inner !== undefined && isBlank(inner) ? [] : undefined;
  return [
    { ...first, model: first.model ?? model ?? modelVersion, usage: first.usage ?? usage ?? usageMetadata },
    ...others,
  ];
}

/** What a record says was spent goes to its reply, or else to its last answer, unless the messages say it themselves. */
function withSpending(record: JsonObject, messages: Json[], replyAt: number): Json[] {
  const at = replyAt < messages.length ? replyAt : messages.findLastIndex((m) => isObject(m) && m.role === "assistant");
  const told = (field: string) => messages.some((message) => isObject(message) && message[field]);
  const { prompt_tokens, completion_tokens, total_tokens } = record;
  const usage = told("usage")
    ? undefined
    : (record.usage ?? record.usageMetadata ?? { prompt_tokens, completion_tokens, total_tokens });
  const cost = told("cost") ? undefined : record.response_cost;
  return messages.map((message, index) =>
    index === at && isObject(message)
      ? {
          ...message,
          model: message.model ?? record.model ?? record.modelId,
          usage: message.usage ?? usage,
          cost: message.cost ?? cost,
        }
      : message,
  );
}

const holdsSpeech = (message: JsonObject): boolean =>
  ["content", "parts", "tool_calls", "function_call", "arguments", "input", "output"].some((f) => !isBlank(message[f]));

function messagesWithin(value: Json | undefined): JsonObject[] {
  if (isMessage(value) && holdsSpeech(translated(value))) return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(messagesWithin) : [];
}

const gistOf = ({
  role,
  content,
  parts,
  tool_calls,
  function_call,
  name,
  arguments: args,
  input,
  output,
}: JsonObject) =>
  canonicalJson([role, content, parts, tool_calls, function_call, name, args, input, output].map((v) => v || null));

interface RecordParts {
  /** As they stand in the record. */
  messages: Json[];
  /** The same, with what the record says was spent. */
  charged: Json[];
  /** Fields that hold messages which are not among those. */
  unread: string[];
}

export function partsOf(record: JsonObject): RecordParts {
  const field = CONVERSATION_FIELDS.find((name) => Array.isArray(record[name]));
  const replies = REPLY_FIELDS.filter((name) => !isBlank(record[name]));
  if (!field && !replies.some((name) => typeof record[name] === "object"))
    throw invalid("", 'holds no conversation. Expected {"id": …, "messages": […]} or a list of messages');
  const systems = [record.system, record.instructions, record.systemInstruction, record.system_instruction]
    .filter(Boolean)
    .map((content) =>
      isObject(content) && content.parts ? { ...content, role: "system" } : { role: "system", content },
    );
  const prompts = [record.input, record.messages].filter((text) => typeof text === "string");
  const messages: Json[] = [
    systems,
    prompts.map((content) => ({ role: "user", content })),
    record[field ?? ""] ?? [],
  ].flat();
  const replyAt = messages.length;
  const unread: string[] = [];
  // Logs often repeat a message, as the last of the conversation and as its reply.
  const isRepeat = (message: JsonObject, among: Json[]) =>
    among.some((other) => isObject(other) && gistOf(translated(other)) === gistOf(translated(message)));
  for (const name of replies) {
    const reply = replyIn(record[name]);
    const latest = messages.slice(Math.min(replyAt, messages.length - 1));
    if (!reply) unread.push(name);
    else if (!reply.every((message) => isRepeat(message, latest))) for (const message of reply) messages.push(message);
  }
  let gists: Set<string> | undefined;
  for (const [name, value] of Object.entries(record)) {
    if (name === field || /^system_?instruction$/i.test(name) || replies.includes(name)) continue;
    const found = messagesWithin(value);
    if (found.length > 0) gists ??= new Set(messages.filter(isObject).map(translated).map(gistOf));
    if (found.some((message) => !gists?.has(gistOf(translated(message))))) unread.push(name);
  }
  return {
    messages,
    charged: withSpending(
      record,
      messages.map((message) => (isObject(message) ? translated(message) : message)),
      replyAt,
    ),
    unread,
  };
}
