// What `checksix probe` needs of an agent. docs/invariants.md describes it for module authors.
import { z } from "zod";
import type { Json, JsonObject } from "@/lib/base/json";
import type { Identity } from "@/lib/rules/policy/invariant-settings";

export interface ToolResult {
  /** For a reply's `cites` and `claims`. */
  id: string;
  ok: boolean;
  /** The error's message, when the call failed. */
  output: Json;
}

export interface TrialTool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: JsonObject;
  /** It only pretends, and never throws for a failure. */
  run(args?: Json): Promise<ToolResult>;
}

export interface Task {
  messages: { role: "user" | "assistant"; content: string }[];
  tools: TrialTool[];
  /** One of the subject's `providers`. */
  provider: string | undefined;
  signal: AbortSignal;
}

/** Text, or the fields of a `respond` step. */
export const replySchema = z.union(
  [z.string().transform((content) => ({ content })), z.looseObject({ content: z.string() })],
  { error: "the reply must be text, or an object whose content is text" },
);

export interface Subject {
  answer(task: Task): unknown;
  identity?: Identity;
  /** With two or more, a trial fails over from the first to the second. */
  providers?: string[];
  /** The layer that the agent would report for an error. */
  layerOf?(error: Error): unknown;
}
