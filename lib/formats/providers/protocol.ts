// What the model proxy needs of a provider's protocol, beyond the reader of its messages.

import { z } from "zod";
import type { JsonObject } from "@/lib/base/json";
import { Problem } from "@/lib/base/problem";
import { type Item, type ToolCall, type ToolResult, textsOf } from "@/lib/formats/conversation/item";
import type { Offer } from "@/lib/formats/conversation/responses";
import type { TokenUsage } from "@/lib/rules/provider-usage";
import type { Frame, FrameKind } from "./frame";

/** Of each kind: calls, results, and items with a name. */
export const MAX_PARTS_PER_REPLY = 1000;

/** What of a request decides how its reply is read. */
export interface Expectations extends Offer {
  /** The client asked to be told the usage of its stream. */
  usageAsked?: boolean;
}

export interface ModelRequest {
  model: string | undefined;
  systemPrompt: string;
  /** All but the system prompt, which is the agent's own. */
  items: Item[];
  /** Names history that the provider keeps, and that is not in `items`. */
  continues?: string;
  /** It refers to content that the provider keeps for many conversations. */
  isCached?: boolean;
  /** The body to send, where it must differ from the client's. */
  rewrite?(body: string): string;
  expects?: Expectations;
}

export interface Protocol {
  readRequest(body: unknown): ModelRequest;
  /** Throws `Withheld` if the client may not have it. */
  readReply(body: unknown, expects: Expectations): Reply;
  readStream(expects: Expectations): StreamReader;
  /** The fields of a request that change when one more message for the model is added to it. */
  withMessage?(request: JsonObject, text: string): JsonObject;
}

export interface Reply {
  model?: string;
  text: string;
  /** Those that a client may run. */
  calls: ToolCall[];
  /** The provider's names for it and its parts, by which a later request may continue it. */
  names?: string[];
  /** Of the tools that the provider ran while it answered. */
  results?: ToolResult[];
  /** Left out if the provider reported none. */
  usage?: TokenUsage;
  /** The usage is from before the reply's end, so its output is too low. */
  usageIsPartial?: boolean;
  /** All that the model wrote: text, arguments and reasoning. */
  writtenChars?: number;
}

export interface StreamReader {
  /** Throws `Withheld` at what it does not understand. */
  take(frame: Frame): FrameKind;
  /** The stream is over, with `[DONE]` or without. Throws `Withheld` if the client may not have the rest. */
  finish(done: boolean): void;
  /** As much as has arrived. Never throws. */
  reply(): Reply;
}

/** An answer that the client does not get. */
export class Withheld extends Problem {
  /** As much as could be read of a whole answer, which was paid for all the same. */
  reply: Reply | undefined;

  constructor(code: string, message: string) {
    super(502, code, message, { layer: "provider" });
  }
}

export const unreadableReply = (cause: string): Withheld =>
  new Withheld("upstream_unreadable", `The upstream's answer could not be read, so it was withheld: ${cause}`);

/** Sets the system prompt apart, and tells which results are the provider's, as only their calls show. */
export function historyOf(all: Item[]): Pick<ModelRequest, "systemPrompt" | "items"> {
  const ranByProvider = new Map<string, boolean | undefined>();
  const items = all.flatMap((item): Item[] => {
    if (item.kind === "call" && item.id) ranByProvider.set(item.id, item.byProvider);
    const isProviders = item.kind === "result" && !item.isApproval && ranByProvider.get(item.callId);
    return item.kind === "system" ? [] : [isProviders ? { ...item, byProvider: true } : item];
  });
  return { systemPrompt: textsOf(all, "system").join("\n"), items };
}

export const optionalText = z.string().nullish();
