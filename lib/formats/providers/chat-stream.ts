// Clients join the fragments of a tool call in different ways: by index, by id or by order. So the client is given
// each call whole, in the frame that began it and under an index of its own.
import { z } from "zod";
import { isObject } from "@/lib/base/json";
import { chatCall } from "@/lib/formats/conversation/chat";
import { isClientCall, type ToolCall, textsOf } from "@/lib/formats/conversation/item";
import { jsonField } from "@/lib/rules/fields";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { checkMessage, itemsOfReply, type Message, messageSchema, type WireCall } from "./chat-message";
import { type Frame, type FrameKind, joined, type Piece, Pieces } from "./frame";
import { optionalText, type Reply, type StreamReader, unreadableReply } from "./protocol";
import { callKey, callsDiffer, checkCalls, checked, endedEarly, soundJson } from "./reply";

const choiceSchema = z.object({
  index: z.int().min(0).nullish(),
  delta: messageSchema.nullish(),
  message: messageSchema.nullish(),
  finish_reason: optionalText,
});
const chunkSchema = z.object({
  model: optionalText,
  usage: jsonField.optional(),
  choices: z.array(choiceSchema).nullish(),
});

class Call {
  readonly args: Piece[] = [];
  /** The index that the upstream gave it. */
  readonly given: WireCall["index"];

  /** `first` is the fragment that the client gets. */
  constructor(readonly first: WireCall) {
    this.given = first.index;
  }

  get tool(): string {
    return chatCall(this.first).tool;
  }

  get isWhole(): boolean {
    const last = this.args.findLast(({ text }) => text.trim() !== "");
    return Boolean(last?.text.trimEnd().endsWith("}")) && isObject(soundJson(joined(this.args)));
  }

  /** Takes over all that a later fragment adds, such as Gemini's signature of a call. */
  merge(fragment: WireCall): void {
    const { first } = this;
    const { index: _, id, type, function: named, custom, ...rest } = fragment;
    const { tool } = chatCall(fragment);
    if (tool && this.tool && tool !== this.tool) throw unreadableReply("the fragments of a tool call name two tools.");
    Object.assign(first, rest, { id: first.id || id, type: first.type || type });
    if (named && !first.function?.name) first.function = { ...named };
    if (custom && !first.custom?.name) first.custom = { ...custom };
    checkMessage({ tool_calls: [first] });
  }

  read(): ToolCall {
    return { ...chatCall(this.first), args: joined(this.args) };
  }

  complete(): void {
    const [{ function: named, custom }, args] = [this.first, joined(this.args)];
    if (named) named.arguments = args;
    if (custom) custom.input = args;
  }
}

interface Choice {
  /** Read at the end, since a piece may be masked after it has arrived. */
  deltas: Message[];
  calls: Call[];
  legacy?: Call;
  /** Some servers send the message so far beside each delta. */
  repeated: ToolCall[];
  finished: boolean;
}

/** The call that a fragment continues. Two ids are two calls, whatever their indexes. */
function continuedBy(fragment: WireCall, calls: Call[]): Call | undefined {
  const { id, tool, args } = chatCall(fragment);
  const inPlace = ({ given }: Call) => fragment.index == null || given === fragment.index;
  const same = id ? calls.filter(({ first }) => first.id === id) : [];
  const call = same.findLast(inPlace) ?? (tool ? undefined : same.at(-1)) ?? calls.findLast(inPlace);
  if (!call) return undefined;
  // Some servers make up an id for each fragment.
  if (id && call.first.id && id !== call.first.id) return !tool && args && !call.isWhole ? call : undefined;
  const beginsAnother = tool && call.tool && (tool !== call.tool || (!id && args)) && call.isWhole;
  return beginsAnother ? undefined : call;
}

/** Nearly every delta of a long stream is plain text. */
const textOfDelta = (delta: Message): string =>
  typeof delta.content === "string" && !delta.refusal && !delta.audio
    ? delta.content
    : textsOf(itemsOfReply(delta), "assistant").join("");

const callsIn = ({ calls, legacy }: Choice): ToolCall[] => [
  ...calls.map((call) => call.read()),
  ...(legacy ? [{ ...legacy.read(), id: legacy.first.function?.name ?? "" }] : []),
];

export class ChatStream implements StreamReader {
  readonly #pieces = new Pieces();
  readonly #choices = new Map<number, Choice>();
  /** What to do to the frames once each call is whole. */
  readonly #edits: (() => void)[] = [];
  #model: string | undefined;
  #usage: Reply["usage"];
  #usageIsPartial = false;
  #done = false;

  constructor(private readonly usageAsked: boolean) {}

  take(frame: Frame): FrameKind {
    this.#usage = openAiUsage(frame.data.usage) ?? this.#usage;
    if (frame.data.error || frame.data.type === "error" || frame.event === "error") return "error";
    const { model, usage, choices } = checked(chunkSchema, frame.data);
    this.#model = model || this.#model;
    for (const choice of choices ?? []) this.#add(frame, choice);
    if (usage) this.#usageIsPartial = Boolean(choices?.length);
    if (usage && !choices?.length) return this.usageAsked ? "gated" : "dropped";
    return this.#edits.length > 0 || choices?.some(({ finish_reason }) => finish_reason) ? "gated" : "text";
  }

  finish(done: boolean): void {
    this.#done = done;
    if (!this.#isComplete) throw endedEarly();
    for (const choice of this.#choices.values()) {
      const calls = callsIn(choice);
      checkCalls(calls);
      if (choice.repeated.length > 0 && choice.repeated.map(callKey).join() !== calls.map(callKey).join())
        throw callsDiffer();
    }
    for (const edit of this.#edits) edit();
  }

  reply(): Reply {
    const choices = [...this.#choices.values()];
    const texts = choices.map(({ deltas }) => deltas.map(textOfDelta).join(""));
    return {
      model: this.#model,
      text: texts.filter(Boolean).join("\n\n"),
      calls: choices.flatMap(callsIn),
      usage: this.#usage,
      usageIsPartial: this.#usageIsPartial && !this.#isComplete,
      writtenChars: this.#pieces.writtenChars,
    };
  }

  get #isComplete(): boolean {
    return this.#done || (this.#choices.size > 0 && [...this.#choices.values()].every(({ finished }) => finished));
  }

  #add(frame: Frame, given: z.output<typeof choiceSchema>): void {
    const index = given.index ?? 0;
    const choice = this.#choices.get(index) ?? { deltas: [], calls: [], repeated: [], finished: false };
    this.#choices.set(index, choice);
    choice.finished ||= Boolean(given.finish_reason);
    if (given.message !== undefined) {
      // The OpenAI client would put it in place of all that it has joined.
      const { message } = given;
      if (message && (given.delta || choice.deltas.length > 0))
        choice.repeated = itemsOfReply(message).filter(isClientCall);
      else given.delta ??= message;
      delete given.message;
      frame.edited = true;
    }
    const { delta } = given;
    if (!delta) return;
    checkMessage(delta);
    choice.deltas.push(delta);
    this.#pieces.addAll(frame, delta, String(index), ["role", "tool_calls", "function_call"]);
    if (!delta.tool_calls?.length && !delta.function_call) return;
    Object.assign(frame, { event: undefined, edited: true });
    given.index = index;
    this.#addCalls(frame, index, choice, delta);
  }

  #addCalls(frame: Frame, index: number, choice: Choice, delta: Message): void {
    const add = (fragment: WireCall, earlier: Call | undefined, place: number): Call => {
      earlier?.merge(fragment);
      const call = earlier ?? new Call(fragment);
      const holder = { args: chatCall(fragment).args };
      call.args.push(this.#pieces.add(frame, holder, "args", `${index} call ${place}`));
      if (!earlier) this.#edits.push(() => call.complete());
      return call;
    };
    const begun = (delta.tool_calls ?? []).filter((fragment) => {
      const earlier = continuedBy(fragment, choice.calls);
      const call = add(fragment, earlier, earlier ? choice.calls.lastIndexOf(earlier) : choice.calls.length);
      if (!earlier) fragment.index = choice.calls.push(call) - 1;
      return !earlier;
    });
    delta.tool_calls = begun.length > 0 ? begun : undefined;
    if (!delta.function_call) return;
    const earlier = choice.legacy;
    choice.legacy = add({ function: delta.function_call }, earlier, -1);
    const { first } = choice.legacy;
    this.#edits.push(() => Object.assign(delta, { function_call: earlier ? undefined : first.function }));
  }
}
