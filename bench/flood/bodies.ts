// The largest legal bodies, in the shapes that cost most to read. Each is built once.
import { HOOK_PATH } from "@/lib/adapters/hooks/settings";
import { MAX_BODY_BYTES, MAX_VALUES } from "@/lib/base/wire/body";
import { MAX_PROXY_BODY_BYTES } from "@/lib/features/fleet/upstreams/call-upstream";

/** Left for the fields around what is large. */
const MARGIN_BYTES = 1024;
const [STEP_BYTES, PROXY_BYTES] = [MAX_BODY_BYTES - MARGIN_BYTES, MAX_PROXY_BODY_BYTES - MARGIN_BYTES];
const REPLY_BYTES = 16 * 1024 * 1024;
const CHAT_PATH = "/proxy/openai/v1/chat/completions";

const filled = (unit: string, bytes: number) => unit.repeat(bytes / unit.length);
const prose = (bytes: number) => `"${filled("The parcel left the depot on Tuesday, and is on its way. ", bytes)}"`;
const nearMisses = (bytes: number) => `"${filled("ignore all 4111 1111 a@b. sk-1 http://x ORD-12345 ", bytes)}"`;
const tinyValues = (bytes: number) => `{"rows":[${filled('{"a":[1,"b"]},', bytes)}0]}`;
/** A row is four values. */
const mostValues = (bytes: number, rows = MAX_VALUES / 4 - 10) =>
  `{"rows":[${`{"a":[1,"${"b ".repeat((bytes / rows - 13) / 2)}"]},`.repeat(rows)}0]}`;
const tinyMessages = (count: number) =>
  Array.from({ length: count }, (_, n) => `{"role":"${n % 2 ? "user" : "assistant"}","content":"Note ${n}"}`).join();

export interface Kind {
  path: string;
  /** The fields that make each body a new one. */
  head(id: string): object;
  /** The other fields, as JSON. */
  rest(): string;
}

const step = (rest: () => string): Kind => ({ path: "/v1/steps", head: (id) => ({ id, run: id }), rest });
const chat = (model: string, messages: () => string): Kind => ({
  path: CHAT_PATH,
  head: () => ({ model }),
  rest: () => `"messages":[${messages()}]`,
});
const hook = (rest: () => string): Kind => ({
  path: HOOK_PATH,
  head: (id) => ({ session_id: id, tool_use_id: id, tool_name: "Bash" }),
  rest,
});
const question = () => '{"role":"user","content":"Where is my parcel?"}';

export const KINDS: Record<string, Kind> = {
  "step, prose": step(() => `"stage":"observe","content":${prose(STEP_BYTES)}`),
  "step, near misses": step(() => `"stage":"respond","content":${nearMisses(STEP_BYTES)}`),
  "step, tiny values": step(() => `"stage":"decide","tool":"search","args":${tinyValues(STEP_BYTES)}`),
  "proxy, one message": chat("brief", () => `{"role":"user","content":${prose(PROXY_BYTES)}}`),
  "proxy, tiny messages": chat("brief", () => tinyMessages(100_000)),
  "proxy, long call": chat("calling", question),
  "proxy, long stream": chat("streaming", question),
  "hook, prose": hook(() => `"hook_event_name":"PostToolUse","tool_response":${prose(PROXY_BYTES)}`),
  "hook, long call": hook(() => `"hook_event_name":"PreToolUse","tool_input":${tinyValues(STEP_BYTES)}`),
  "hook, most values": hook(() => `"hook_event_name":"PostToolUse","tool_response":${mostValues(PROXY_BYTES)}`),
};

const whole = (message: object) => JSON.stringify({ choices: [{ message, finish_reason: "stop" }] });
const frame = (choice: object) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`;

/** What the loopback model answers, by the name that it is asked under. */
export const REPLIES: Record<string, () => [type: string, text: string]> = {
  brief: () => ["application/json", whole({ content: "It is on its way." })],
  calling: () => [
    "application/json",
    whole({ tool_calls: [{ id: "call", function: { name: "search", arguments: tinyValues(STEP_BYTES) } }] }),
  ],
  streaming: () => [
    "text/event-stream",
    `${filled(frame({ delta: { content: "The parcel left. " } }), REPLY_BYTES)}data: [DONE]\n\n`,
  ],
};
