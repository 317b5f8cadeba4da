import { z } from "zod";
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { anthropic, anthropicCall } from "@/lib/formats/conversation/anthropic";
import type { ToolCall } from "@/lib/formats/conversation/item";
import { anthropicUsage } from "@/lib/rules/provider-usage";
import { type Frame, type FrameKind, joined, type Piece, Pieces } from "./frame";
import { type Block, blockSchema, checkBlock, isCall } from "./messages-block";
import { optionalText, type Reply, type StreamReader, unreadableReply } from "./protocol";
import {
  argumentsKey,
  callsDiffer,
  checkCalls,
  checked,
  endedEarly,
  replyOf,
  soundJson,
  unknownEvent,
  unknownKind,
} from "./reply";

const index = z.int().min(0);
const messageStart = z.object({
  message: z.object({ id: optionalText, model: optionalText, content: z.array(blockSchema).nullish() }),
});
const blockStart = z.object({ index, content_block: blockSchema });
const blockDelta = z.object({ index, delta: z.looseObject({ type: z.string() }) });
const blockStop = z.object({ index, incomplete: z.boolean().nullish() });

/** Each kind of delta, and the field of it that clients join. */
const DELTAS = new Map([
  ["text_delta", "text"],
  ["input_json_delta", "partial_json"],
  ["thinking_delta", "thinking"],
  ["signature_delta", "signature"],
  ["compaction_delta", "content"],
  ["citations_delta", undefined],
]);

/** The reasons for which a reply may stop within a block. */
const CUT_OFF = new Set<Json | undefined>(["max_tokens", "model_context_window_exceeded", "refusal"]);

interface Streamed {
  block: Block;
  json: Piece[];
  frames: Frame[];
  stopped: boolean;
}

const outOfOrder = () => unreadableReply("the events of a tool call are out of order.");

function streamedCall({ block, json }: Streamed): ToolCall {
  return json.length > 0 ? { ...anthropicCall(block), args: joined(json) } : anthropicCall(block);
}

/** The Anthropic client completes broken JSON by guessing, and would run its guess. */
const isBroken = ({ json }: Streamed): boolean => soundJson(joined(json) || "{}") === undefined;

function checkInput(streamed: Streamed): void {
  const { block, json } = streamed;
  if (json.length === 0) return;
  if (isBroken(streamed)) throw unreadableReply("the input of a tool call is not whole JSON.");
  const opening = argumentsKey(block.input ?? {});
  if (opening !== "{}" && opening !== argumentsKey(joined(json))) throw callsDiffer();
}

export class MessagesStream implements StreamReader {
  readonly #pieces = new Pieces();
  readonly #text: Piece[] = [];
  readonly #blocks = new Map<number, Streamed>();
  readonly #calls = new Set<Streamed>();
  #id: string | null | undefined;
  #model: string | undefined;
  #wasCutOff = false;
  #usage: JsonObject = {};
  #usageIsPartial = true;
  #begun = false;
  #ended = false;
  /** Some clients find a block by its index and some by its place, so these must agree. */
  #inOrder = true;

  take(frame: Frame): FrameKind {
    const { type } = frame.data;
    if (this.#ended) return "dropped";
    // The client goes by the event's name, and skips a frame that has none.
    frame.event = frame.event === "error" || frame.data.error ? "error" : String(type);
    if (frame.event === "error") return "error";
    switch (type) {
      case "ping":
        return "ping";
      case "message_start":
        this.#begin(frame);
        break;
      case "content_block_start": {
        const { index, content_block } = checked(blockStart, frame.data);
        this.#start(frame, index, content_block).frames.push(frame);
        break;
      }
      case "content_block_delta":
        this.#extend(frame);
        break;
      case "content_block_stop":
        this.#stop(frame);
        break;
      case "message_delta":
        this.#count(frame.data);
        this.#usageIsPartial &&= !frame.data.usage;
        this.#wasCutOff ||= isObject(frame.data.delta) && CUT_OFF.has(frame.data.delta.stop_reason);
        return "gated";
      case "message_stop":
        this.#ended = true;
        return "gated";
      default:
        return unknownEvent(frame.data);
    }
    return this.#calls.size > 0 ? "gated" : "text";
  }

  finish(): void {
    if (!this.#ended) throw endedEarly();
    if (this.#calls.size > 0 && !this.#inOrder) throw outOfOrder();
    // Earlier versions of the API do not mark the block as incomplete. The client still needs the reason for the stop.
    const last = this.#blocks.get(this.#blocks.size - 1);
    if (this.#wasCutOff && last && (!last.stopped || isBroken(last))) this.#leaveOutCall(last);
    this.#calls.forEach(checkInput);
    checkCalls([...this.#calls].map(streamedCall));
  }

  reply(): Reply {
    const content = [...this.#blocks.values()].map(({ block }) => block);
    return {
      ...replyOf(anthropic.read({ role: "assistant", content }), "", this.#id),
      model: this.#model,
      text: joined(this.#text),
      calls: [...this.#calls].map(streamedCall),
      usage: anthropicUsage(this.#usage),
      usageIsPartial: this.#usageIsPartial,
      writtenChars: this.#pieces.writtenChars,
    };
  }

  /** The figures are cumulative, so a later one replaces. */
  #count({ usage }: JsonObject): void {
    for (const [name, figure] of Object.entries(isObject(usage) ? usage : {}))
      if (figure !== null) this.#usage[name] = figure;
  }

  #begin(frame: Frame): void {
    const { message } = checked(messageStart, frame.data);
    if (this.#begun || this.#blocks.size > 0) throw unreadableReply("its message begins twice.");
    this.#begun = true;
    this.#id = message.id;
    this.#model = message.model ?? undefined;
    this.#count(message);
    for (const [place, block] of (message.content ?? []).entries()) this.#start(frame, place, block).stopped = true;
  }

  #start(frame: Frame, index: number, block: Block): Streamed {
    checkBlock(block);
    this.#inOrder &&= index === this.#blocks.size;
    const streamed = { block, json: [], frames: [], stopped: false };
    this.#blocks.set(index, streamed);
    if (isCall(block)) this.#calls.add(streamed);
    if (block.type === "text" || block.type === "thinking") this.#piece(frame, index, block, block.type);
    const { to } = block;
    if (block.type === "fallback" && isObject(to) && typeof to.model === "string") this.#model = to.model;
    return streamed;
  }

  #piece(frame: Frame, index: number, holder: Record<string, unknown>, field: string): Piece {
    // Clients also join the text of one block to that of the next.
    const piece = this.#pieces.add(frame, holder, field, `${index} ${field}`, ...(field === "text" ? [field] : []));
    if (field === "text") this.#text.push(piece);
    return piece;
  }

  /** The block that a frame is about. A client may run a call as soon as it stops, so nothing can follow that. */
  #open(frame: Frame, index: number): Streamed | undefined {
    const streamed = this.#blocks.get(index);
    this.#inOrder &&= streamed !== undefined;
    if (streamed?.stopped && isCall(streamed.block)) throw outOfOrder();
    streamed?.frames.push(frame);
    return streamed;
  }

  #extend(frame: Frame): void {
    const { index, delta } = checked(blockDelta, frame.data);
    if (!DELTAS.has(delta.type)) throw unknownKind("delta", delta.type);
    const [streamed, field] = [this.#open(frame, index), DELTAS.get(delta.type)];
    const isJson = field === "partial_json";
    if (streamed && isCall(streamed.block) && !isJson) throw outOfOrder();
    if (field === undefined) return;
    if (field !== "content" && typeof delta[field] !== "string") throw unreadableReply(`delta.${field}: must be text`);
    const piece = this.#piece(frame, index, delta, field);
    if (isJson) streamed?.json.push(piece);
  }

  #stop(frame: Frame): void {
    const { index, incomplete } = checked(blockStop, frame.data);
    const streamed = this.#open(frame, index);
    if (!streamed) return;
    streamed.stopped = true;
    if (!incomplete) return;
    // The block is no part of the message, and the next one takes its index. Not every client knows that.
    this.#inOrder &&= index === this.#blocks.size - 1;
    this.#blocks.delete(index);
    this.#leaveOutCall(streamed);
  }

  #leaveOutCall(streamed: Streamed): void {
    if (this.#calls.delete(streamed)) for (const held of streamed.frames) held.dropped = true;
  }
}
