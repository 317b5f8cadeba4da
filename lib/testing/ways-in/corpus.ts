// The conversations that every way in must judge alike, and how each provider's format writes them down.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { type JsonObject, textOf } from "@/lib/base/json";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { type Extras, WIRES } from "./wire";

export interface Call {
  tool: string;
  args: JsonObject;
  result?: string | JsonObject;
  error?: string;
}

type Event = { user?: string; text?: string; calls?: Call[] } & Extras;

export interface Conversation {
  name: string;
  policy?: object;
  system?: string;
  events: Event[];
  /** Each finding, with the parts of a conversation that it rests on. */
  findings: Record<string, string[]>;
}

export const CORPUS: Conversation[] = parse(
  readFileSync(join(PACKAGE_ROOT, "lib/adapters/fixtures/conversations.yaml"), "utf8"),
);

/** What the model reads of a call. Undefined if it never ran. */
export const toldOf = ({ result, error }: Call): string | undefined =>
  error ?? (result === undefined ? undefined : textOf(result));

interface Writer {
  path: string;
  reply(whole: JsonObject): JsonObject[];
  result(id: string, text: string, tool: string): JsonObject;
}

export const TRANSCRIPT_FORMATS: Record<string, Writer> = {
  "Chat Completions": {
    path: "/v1/chat/completions",
    reply: ({ choices }) => (choices as { message: JsonObject }[]).map(({ message }) => message),
    result: (tool_call_id, content) => ({ role: "tool", tool_call_id, content }),
  },
  Responses: {
    path: "/v1/responses",
    reply: ({ output }) => output as JsonObject[],
    result: (call_id, output) => ({ type: "function_call_output", call_id, output }),
  },
  Messages: {
    path: "/v1/messages",
    reply: ({ role, content }) => [{ role, content }],
    result: (tool_use_id, content) => ({ role: "user", content: [{ type: "tool_result", tool_use_id, content }] }),
  },
  Gemini: {
    path: ":generateContent",
    reply: ({ candidates }) => (candidates as { content: JsonObject }[]).map(({ content }) => content),
    result: (_id, output, name) => ({ role: "user", parts: [{ functionResponse: { name, response: { output } } }] }),
  },
};

/** A line of a file of transcripts. */
export function transcriptOf({ system, events }: Conversation, writer: Writer): string {
  const messages = events.flatMap((event, at) => {
    if (event.user !== undefined) return [{ role: "user", content: event.user }];
    const calls = (event.calls ?? []).map((call, place) => ({ ...call, id: `call_${at}_${place}` }));
    const whole = WIRES[writer.path]?.whole(event.text ?? "", calls, event) as JsonObject;
    const [first, ...others] = writer.reply(whole);
    const results = calls.flatMap((call) =>
      toldOf(call) ? [writer.result(call.id, toldOf(call) ?? "", call.tool)] : [],
    );
    return [{ ...first, usage: whole.usage ?? whole.usageMetadata }, ...others, ...results];
  });
  return JSON.stringify({ system, messages });
}
