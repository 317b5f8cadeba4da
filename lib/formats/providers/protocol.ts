import { z } from "zod";
import type { Json } from "@/lib/base/json";
import { Problem } from "@/lib/base/problem";
import type { TokenUsage } from "@/lib/rules/provider-usage";
import type { Frame, FrameKind } from "./frame";

export interface ToolCall {
  id: string;
  tool: string;
  /** Text is JSON that the model wrote, and may be malformed. */
  args: Json;
  /** The provider runs it, once the client approves. */
  awaitsApproval?: boolean;
}

export interface ToolResult {
  kind: "result";
  callId: string;
  text: string;
  /** What the protocol's envelope says. Left out where it is silent. */
  failed?: boolean;
  /** The tool is still at work, and a later result ends the call. */
  running?: boolean;
  /** The client's answer to a call that awaits approval. If it is `running`, this request has the provider run it. */
  isApproval?: boolean;
}

export interface ModelItem {
  kind: "model";
  text: string;
  calls: ToolCall[];
  /** The model's own words, as `Reply.text` had them. */
  said?: string;
  /** The provider's names for it. */
  ids?: string[];
}

/** A conversation, whatever its protocol. The system prompt is the agent's own, and is no item. */
export type Item = { kind: "user"; text: string } | ModelItem | ToolResult;

export interface ModelRequest {
  model: string | undefined;
  systemPrompt: string;
  items: Item[];
  /** Names history that the provider keeps, and that is not in `items`. */
  continues?: string;
  /** The client offers a shell of its own, so it may run any shell call. */
  hasShell?: boolean;
  /** The body to send, where it must differ from the client's. */
  rewrite?(body: string): string;
  readStream(): StreamReader;
}

export interface Reply {
  model?: string;
  text: string;
  calls: ToolCall[];
  /** The provider's names for it and its parts, by which a later request may continue it. */
  ids?: string[];
  /** Of the calls that the provider ran upon the client's approval. */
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

export interface Protocol {
  readRequest(body: unknown): ModelRequest;
  /** Throws `Withheld` if the client may not have it. */
  readReply(body: unknown, request?: ModelRequest): Reply;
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

export const isSystem = ({ role }: { role?: string | null }): boolean => role === "system" || role === "developer";

export const optionalText = z.string().nullish();
