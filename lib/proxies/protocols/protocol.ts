import { z } from "zod";
import { parse } from "@/lib/common/parse";
import { messageOf, Problem } from "@/lib/common/problem";
import type { Json } from "@/lib/rules/json";

export interface ToolCall {
  id: string;
  tool: string;
  /** Text is JSON that the model wrote, and may be malformed. */
  args: Json;
}

export interface ToolResult {
  kind: "result";
  callId: string;
  text: string;
  failed?: boolean;
}

/** A conversation, whatever its protocol. The system prompt is the agent's own, and is no item. */
export type Item = { kind: "user"; text: string } | { kind: "model"; text: string; calls: ToolCall[] } | ToolResult;

export interface ModelRequest {
  model: string | undefined;
  systemPrompt: string;
  items: Item[];
  /** Names history that the provider keeps, and that is not in `items`. */
  continues?: string;
  /** The body to send, where it must differ from the client's. */
  rewrite?(body: string): string;
  readStream(): StreamReader;
}

export interface Reply {
  model?: string;
  text: string;
  calls: ToolCall[];
  usage?: { inputTokens: number; outputTokens: number; cacheReadTokens?: number; cacheWriteTokens?: number };
}

/**
 * - `text` is held back only where a check could stop it.
 * - `gated` is held until the reply is recorded and its calls have permits.
 * - `last` is gated, and completes the reply.
 * - `ping` carries nothing, so it may overtake.
 * - `unasked` is there only because the proxy asked for it.
 */
export type FrameKind = "text" | "gated" | "last" | "ping" | "unasked" | "error";

export interface StreamReader {
  take(data: unknown): FrameKind;
  /** As much as has arrived. */
  reply(): Reply;
}

export interface Protocol {
  readRequest(body: unknown): ModelRequest;
  readReply(body: unknown): Reply;
}

export const unreadableReply = (cause: string): Problem =>
  new Problem(502, "upstream_unreadable", `The upstream's answer could not be read, so it was withheld: ${cause}`, {
    layer: "provider",
  });

export function parseReply<Schema extends z.ZodType>(schema: Schema, data: unknown): z.output<Schema> {
  try {
    return parse(schema, data);
  } catch (error) {
    throw unreadableReply(messageOf(error));
  }
}

export const isSystem = ({ role }: { role?: string | null }): boolean => role === "system" || role === "developer";

export const optionalText = z.string().nullish();
export const tokenCount = z.int().min(0).nullish();
