// A conversation as Checksix reads it, whatever its format: a list of items. Each format has one reader, which
// serves live traffic and files alike.
import type { Json, JsonObject } from "@/lib/base/json";

type Prompt = { kind: "user"; text: string };
/** A `note` is the provider's own addition, such as a summary of history that it compacted. */
export type Words = Prompt | { kind: "system" | "assistant" | "reasoning" | "note"; text: string };

export interface ToolCall {
  kind: "call";
  /** Empty if it has none. Ids repeat in real conversations. */
  id: string;
  tool: string;
  /** Text is JSON that the model wrote, and may be malformed. */
  args: Json;
  /** Tells it from other calls with its id, in a protocol whose ids do not. */
  mark?: string;
  /** The provider has run it already, so no permit can come before it. */
  byProvider?: boolean;
  /** The provider runs it, once the client approves. */
  awaitsApproval?: boolean;
}

export interface ToolResult {
  kind: "result";
  /** The id of its call, or else the name of its tool. */
  callId: string;
  /** That of its call. */
  mark?: string;
  tool?: string;
  output: Json;
  failed: boolean;
  /** The tool is still at work, and a later result ends the call. */
  running?: boolean;
  /** It came in the model's reply. */
  byProvider?: boolean;
  /** The client's answer to a call that awaits approval. It is `running` if the client approved. */
  isApproval?: boolean;
}

/** `names` are the provider's own for the item, by which a later request may refer to it. */
export type Item = (Words | ToolCall | ToolResult) & { names?: string[] };

export interface MessageFormat {
  /** Whether a message in a file is in this format. The model proxy knows the format from the route. */
  recognises(message: JsonObject): boolean;
  /** A message with no text still gives an item. */
  read(message: JsonObject): Item[];
}

/** A format that only files have, and that says in other words what one of the others says. */
export interface Dialect extends Pick<MessageFormat, "recognises"> {
  translate(message: JsonObject): JsonObject;
}

/** What the agent gives the model, apart from its system prompt. */
export type Input = Prompt | ToolResult;

export const isInput = (item: Item): item is Input =>
  item.kind === "user" || (item.kind === "result" && !item.byProvider);

export const isClientCall = (item: Item): item is ToolCall => item.kind === "call" && !item.byProvider;

export const textsOf = (items: Item[], kind: Words["kind"]): string[] =>
  items.flatMap((item) => (item.kind === kind && item.text !== "" ? [item.text] : []));
