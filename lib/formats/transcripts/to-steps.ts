import { isObject, type JsonObject, textOf } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { invalid, isProblem } from "@/lib/base/problem";
import { anthropicUsage, openAiUsage } from "@/lib/rules/provider-usage";
import { type Step, stepSchema } from "@/lib/rules/step";
import { nameIn, type Turn, turnsOf, unreadPartOf } from "./turns";

const MAX_ERROR_LENGTH = 200;
/** As a server allows. */
const MAX_NESTING = 64;
/** 1973 in milliseconds. A smaller number is in seconds. */
const FIRST_TIME_IN_MS = 1e11;

const NANOSECONDS_IN_MS = 1_000_000n;

const nestsWithin = (value: unknown, levels: number): boolean =>
  typeof value !== "object" ||
  value === null ||
  (levels > 0 && Object.values(value).every((item) => nestsWithin(item, levels - 1)));

export interface Conversation {
  steps: Step[];
  /** By step id, where the messages say when they were sent. */
  times: Map<string, number>;
}

/** Call ids repeat in real runs, so a result belongs to the first unanswered call of its id in the latest batch. */
class UnansweredCalls {
  readonly #steps = new Map<string, string[]>();
  readonly #inBatch = new Set<string>();

  add(key: string, step: string): void {
    const waiting = this.#inBatch.has(key) && this.#steps.get(key);
    if (waiting) waiting.push(step);
    else this.#steps.set(key, [step]);
    this.#inBatch.add(key);
  }

  /** The conversation has gone on. A call that was left behind must not take the result of a later one with its id. */
  endBatch(): void {
    this.#inBatch.clear();
  }

  /** Legacy function calls have no id, and go by their name. A result with neither answers the oldest call. */
  take({ callId, tool }: { callId?: string; tool?: string }): string | undefined {
    const key = [callId, tool].find((name) => name !== undefined && this.#steps.has(name));
    const [oldest] = callId === undefined ? this.#steps.keys() : [];
    const waiting = this.#steps.get(key ?? oldest ?? "");
    const step = waiting?.shift();
    if (waiting?.length === 0) this.#steps.delete(key ?? oldest ?? "");
    return step;
  }
}

function tokensIn(usage: JsonObject): JsonObject | undefined {
  const { prompt_tokens, input_tokens, completion_tokens, output_tokens, total_tokens: tokens } = usage;
  // A bare total is priced as a mix of input and output.
  if ((prompt_tokens ?? input_tokens ?? completion_tokens ?? output_tokens ?? null) === null)
    return typeof tokens === "number" ? { tokens } : undefined;
  const isAnthropic = prompt_tokens === undefined && tokens === undefined && !("input_tokens_details" in usage);
  const counted = isAnthropic ? anthropicUsage(usage) : openAiUsage(usage);
  return counted && { ...counted };
}

function spendingOf({ usage, cost }: JsonObject): JsonObject | undefined {
  const tokens = isObject(usage) ? tokensIn(usage) : undefined;
  return typeof cost === "number" && cost !== 0 ? { ...tokens, usd: cost } : tokens;
}

/** A time with no zone is taken as UTC, so that every machine reads it alike. */
function timeOf({ timestamp }: JsonObject): number {
  if (typeof timestamp === "bigint") return Number(timestamp / NANOSECONDS_IN_MS);
  if (typeof timestamp === "number") return timestamp < FIRST_TIME_IN_MS ? timestamp * 1000 : timestamp;
  if (typeof timestamp !== "string") return Number.NaN;
  return Date.parse(/\d[T ]\d\d:[\d:.]+$/.test(timestamp) ? `${timestamp}Z` : timestamp);
}

function fieldsOf(turn: Turn, id: string, next: Turn | undefined, unanswered: UnansweredCalls): JsonObject {
  switch (turn.kind) {
    case "system":
    case "user": {
      const source = { kind: turn.kind === "system" ? "SELF" : "EXTERNAL", channel: turn.kind };
      return { stage: "observe", content: turn.text, source };
    }
    case "reasoning":
    case "assistant":
      return { stage: turn.kind === "reasoning" || next?.kind === "call" ? "orient" : "respond", content: turn.text };
    case "call":
      unanswered.add(turn.callId ?? turn.tool ?? "", id);
      return { stage: "decide", tool: turn.tool, args: turn.args };
    case "listing":
      return { stage: "observe", content: turn.text, source: { kind: "EXTERNAL", channel: "tool" } };
    case "result": {
      const { ok, output } = turn;
      const decision = turn.running ? undefined : unanswered.take(turn);
      if (!decision)
        return { stage: "observe", content: textOf(output), source: { kind: "EXTERNAL", channel: "tool" } };
      // Whole words only: half a secret would escape its mask.
      const text = textOf(output).trim();
      const start = text.length > MAX_ERROR_LENGTH ? text.slice(0, text.lastIndexOf(" ", MAX_ERROR_LENGTH) + 1) : text;
      const error = ok ? undefined : { layer: "tool", message: start.trim() || "The tool failed." };
      return { stage: "act", decision, ok, output, error };
    }
  }
}

/** Step ids come from position (`m4`, then `m4.2`), so the same messages always give the same steps. */
export function toSteps(run: string, messages: readonly unknown[]): Conversation {
  const requests = new Set(messages.flatMap((m) => (isObject(m) && m.type === "mcp_approval_request" ? [m.id] : [])));
  const read = messages.map((message, index) => {
    let turns = isObject(message) ? turnsOf(message) : undefined;
    if (!turns || !isObject(message)) throw invalid(`message ${index + 1}`, "has no role or type that is known");
    const unread = unreadPartOf(message, turns);
    if (unread)
      throw invalid(`message ${index + 1}`, `has \`${unread}\` in a form that is not OpenAI's or Anthropic's`);
    // The request for approval was the decision, and this item brings its result.
    if (message.approval_request_id && requests.has(message.approval_request_id))
      turns = turns.filter(({ kind }) => kind !== "call");
    if (turns.length === 0 && message.role === "assistant" && spendingOf(message))
      turns = [{ kind: "reasoning", text: "[A reply with no text]" }];
    return turns.map((turn, part) => ({ turn, message, index, part }));
  });
  const conversation: Conversation = { steps: [], times: new Map() };
  const unanswered = new UnansweredCalls();
  for (const [position, { turn, message, index, part }] of read.flat().entries()) {
    const id = part === 0 ? `m${index + 1}` : `m${index + 1}.${part + 1}`;
    const next = (read[index]?.[part + 1] ?? (message.type === "message" ? read[index + 1]?.[0] : undefined))?.turn;
    if (turn.kind === "user" || turn.kind === "result") unanswered.endBatch();
    const fields = fieldsOf(turn, id, next, unanswered);
    if (part === 0 && fields.stage !== "observe" && fields.stage !== "act") {
      fields[turn.kind === "call" ? "estimate" : "usage"] = spendingOf(message);
      fields.model = nameIn(message.model);
    }
    try {
      if (!nestsWithin(fields, MAX_NESTING)) throw invalid("", `is nested more than ${MAX_NESTING} levels deep`);
      conversation.steps[position] = parse(stepSchema, { id, run, ...fields });
    } catch (error) {
      throw isProblem(error) ? invalid(`message ${index + 1}`, error.message) : error;
    }
    if (timeOf(message) > 0) conversation.times.set(id, timeOf(message));
  }
  return conversation;
}
