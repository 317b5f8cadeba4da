import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { invalid, isProblem } from "@/lib/base/problem";
import { readMessage, translated } from "@/lib/formats/conversation/formats";
import { type Item, isClientCall, isInput, type ToolResult } from "@/lib/formats/conversation/item";
import { nameIn } from "@/lib/formats/conversation/reading";
import { decisionOn, resultSteps, type StepFields, stepOf, wordSteps } from "@/lib/formats/conversation/steps";
import { readTime, readUnixTime } from "@/lib/formats/read-time";
import { anthropicUsage, bedrockUsage, geminiUsage, openAiUsage } from "@/lib/rules/provider-usage";
import type { Step } from "@/lib/rules/step";

const NANOSECONDS_IN_MS = 1_000_000n;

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

  /** A call with no id goes by its tool's name. A result with no id that fits none of these answers the oldest call. */
  take({ callId, tool }: ToolResult): string | undefined {
    const [oldest] = callId === tool ? this.#steps.keys() : [];
    const key = [callId, tool, oldest].find((name) => name !== undefined && this.#steps.has(name)) ?? "";
    const waiting = this.#steps.get(key);
    const step = waiting?.shift();
    if (waiting?.length === 0) this.#steps.delete(key);
    return step;
  }
}

function tokensIn(usage: JsonObject): JsonObject | undefined {
  if ("promptTokenCount" in usage) return { ...geminiUsage(usage) };
  if ("inputTokens" in usage) return { ...bedrockUsage(usage) };
  const { prompt_tokens, input_tokens, completion_tokens, output_tokens, total_tokens: tokens } = usage;
  // A bare total is priced as a mix of input and output.
  if ((prompt_tokens ?? input_tokens ?? completion_tokens ?? output_tokens ?? null) === null)
    return typeof tokens === "number" ? { tokens } : undefined;
  const isAnthropic = prompt_tokens === undefined && tokens === undefined && !("input_tokens_details" in usage);
  const counted = isAnthropic ? anthropicUsage(usage) : openAiUsage(usage);
  return counted && { ...counted };
}

/** A log that has been through a spreadsheet or a database may have its figures as text. */
function figuresIn(value: Json | undefined, levels = 2): Json | undefined {
  if (typeof value === "string") return /^\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i.test(value.trim()) ? Number(value) : value;
  if (!isObject(value) || levels === 0) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, figuresIn(item, levels - 1)]));
}

function spendingOf(message: JsonObject): JsonObject | undefined {
  const [usage, cost] = [figuresIn(message.usage), figuresIn(message.cost)];
  const tokens = isObject(usage) ? tokensIn(usage) : undefined;
  return typeof cost === "number" && cost !== 0 ? { ...tokens, usd: cost } : tokens;
}

/** A time with no zone is taken as UTC, so that every machine reads it alike. */
function timeOf({ timestamp }: JsonObject): number {
  if (typeof timestamp === "bigint") return Number(timestamp / NANOSECONDS_IN_MS);
  if (typeof timestamp === "number") return readUnixTime(timestamp);
  return typeof timestamp === "string" ? readTime(timestamp) : Number.NaN;
}

interface Placed {
  item: Item;
  message: JsonObject;
  /** Of the message in the transcript, and of the item in the message. */
  index: number;
  part: number;
}

function inMessage<Result>(index: number, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw isProblem(error) ? invalid(`message ${index + 1}`, error.message) : error;
  }
}

/** The items that are worth a step. */
function itemsIn(messages: readonly unknown[]): Placed[] {
  const approvalsAsked = new Set<string>();
  const counts = (item: Item): boolean => {
    if ("text" in item) return item.text.trim() !== "";
    // The request for approval was the decision. The approval and the provider's call only lead to its result.
    if (item.kind === "result") return !(item.isApproval && item.running);
    if (item.awaitsApproval) approvalsAsked.add(item.id);
    return !(item.byProvider && approvalsAsked.has(item.id));
  };
  return messages.flatMap((given, index) => {
    const message = isObject(given) ? translated(given) : {};
    const items = inMessage(index, () => readMessage(message)).filter(counts);
    if (items.length === 0 && message.role === "assistant" && spendingOf(message))
      items.push({ kind: "reasoning", text: "[A reply with no text]" });
    return items.map((item, part) => ({ item, message, index, part }));
  });
}

/** Each input alone, and each of the model's replies whole. Responses spreads a reply over messages with no role. */
function groupsOf(items: Placed[]): Placed[][] {
  const groups: Placed[][] = [];
  for (const placed of items) {
    const last = groups.at(-1)?.at(-1);
    const goesOn = last && (last.index === placed.index || !last.message.role || !placed.message.role);
    if (goesOn && !isInput(last.item) && !isInput(placed.item)) groups.at(-1)?.push(placed);
    else groups.push([placed]);
  }
  return groups;
}

function stepsOf(id: string, item: Item, callsTool: boolean, unanswered: UnansweredCalls): StepFields[] {
  if (item.kind === "user" || item.kind === "result") unanswered.endBatch();
  if ("text" in item) return wordSteps(id, item, { callsTool });
  if (item.kind === "call") {
    unanswered.add(item.id || item.tool, id);
    return [{ id, stage: "decide", ...decisionOn(item) }];
  }
  const decision = item.running ? undefined : unanswered.take(item);
  return resultSteps(id, item, decision === undefined ? undefined : { decision });
}

/** A message's cost goes with its first step. */
function charged(step: StepFields, message: JsonObject) {
  if (step.stage === "observe" || step.stage === "act") return step;
  const model = nameIn(message.model) || undefined;
  return { ...step, model, [step.stage === "decide" ? "estimate" : "usage"]: spendingOf(message) };
}

/** Step ids come from position (`m4`, then `m4.2`), so the same messages always give the same steps. */
export function toSteps(run: string, messages: readonly unknown[], name?: string): Conversation {
  const place = name === undefined ? { run } : { run, conversation: name };
  const conversation: Conversation = { steps: [], times: new Map() };
  const unanswered = new UnansweredCalls();
  for (const group of groupsOf(itemsIn(messages))) {
    const leavesCall = group.some(({ item }) => isClientCall(item));
    const lastCall = group.findLastIndex(({ item }) => item.kind === "call");
    for (const [at, { item, message, index, part }] of group.entries()) {
      const id = part === 0 ? `m${index + 1}` : `m${index + 1}.${part + 1}`;
      inMessage(index, () => {
        for (const step of stepsOf(id, item, leavesCall || at < lastCall, unanswered)) {
          conversation.steps.push(stepOf({ ...place, ...(part === 0 ? charged(step, message) : step) }));
          if (timeOf(message) > 0) conversation.times.set(step.id, timeOf(message));
        }
      });
    }
  }
  return conversation;
}
