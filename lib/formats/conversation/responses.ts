// An item of OpenAI Responses, and who runs it.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";
import { textIn, typeOf } from "./content";
import type { Item, MessageFormat, ToolCall } from "./item";
import {
  itemsOfContent,
  nameIn,
  otherFields,
  RESULT_FIELDS,
  reasoningIn,
  resultIn,
  speakerOf,
  toolName,
} from "./reading";

/** What of a request decides how its items are read. */
export interface Offer {
  /** The client offers a shell of its own, so it may run any shell call. */
  hasShell?: boolean;
}

export const inContainer = (environment: Json | undefined): boolean =>
  isObject(environment) && String(environment.type).startsWith("container");

type Reading = (item: JsonObject, offer: Offer) => Partial<ToolCall>;

const video: Reading = ({ type, id, call_id, status, execution, caller, created_by, ...args }) => ({
  args,
  byProvider: execution === "server",
});

/** The calls that a client may run, or have OpenAI run. Unless it says otherwise, a tool is named by its type. */
export const CLIENT_CALLS = new Map(
  Object.entries<Reading>({
    function_call: (item) => ({ tool: toolName(item.namespace, item.name), args: item.arguments ?? "" }),
    custom_tool_call: (item) => ({ tool: toolName(item.namespace, item.name), args: item.input ?? "" }),
    mcp_approval_request: (item) => ({
      id: nameIn(item.id),
      tool: toolName(item.server_label, item.name),
      args: item.arguments ?? "",
      awaitsApproval: true,
    }),
    computer_call: ({ action, actions }) => ({
      args: action && actions ? { action, actions } : (action ?? actions ?? {}),
    }),
    local_shell_call: ({ action }) => ({ args: action ?? {} }),
    shell_call: ({ action, environment }, { hasShell }) => ({
      args: action ?? {},
      byProvider: !hasShell && inContainer(environment),
    }),
    apply_patch_call: ({ operation }) => ({ args: operation ?? {} }),
    tool_search_call: (item) => ({
      args: item.arguments ?? {},
      byProvider: (item.execution ?? (item.call_id ? "client" : "server")) === "server",
    }),
    video_metadata_call: video,
    video_read_call: video,
  }),
);

const providerCall: Reading = (item) => ({
  id: nameIn(item.approval_request_id ?? item.call_id ?? item.id),
  tool: toolName(item.server_label, item.name) || typeOf(item).replace(/_call$/, ""),
  args: item.arguments ?? item.input ?? item.args ?? item.action ?? otherFields(item) ?? {},
  byProvider: true,
});

function responsesCall(item: JsonObject, offer: Offer): ToolCall | undefined {
  const type = typeOf(item);
  const reading = CLIENT_CALLS.get(type) ?? (type.endsWith("_call") ? providerCall : undefined);
  const [id, tool] = [nameIn(item.call_id ?? item.id), type.replace(/_call$/, "")];
  return reading && { kind: "call", id, tool, args: {}, ...reading(item, offer) };
}

export const isOutput = (item: JsonObject): boolean =>
  /_call_output$|^(?:tool_search|program)_output$/.test(typeOf(item));

/** A call of OpenAI's own may have its result in the same item. */
function withResult(call: ToolCall, item: JsonObject): Item[] {
  const hasEnded = item.call_id === undefined && call.byProvider && /^(?:completed|failed)$/.test(nameIn(item.status));
  if (!hasEnded && ["error", ...RESULT_FIELDS].every((field) => (item[field] ?? null) === null)) return [call];
  // The `result` of an image tool is the image.
  const envelope = item.type === "image_generation_call" ? { ...item, result: null } : item;
  return [call, { ...resultIn(envelope, call.id, () => undefined), byProvider: call.byProvider }];
}

function approvalIn({ approval_request_id, approve, reason }: JsonObject): Item {
  const output = textIn([`The client ${approve ? "approved" : "declined"} this call.`, reason ?? ""]);
  const callId = nameIn(approval_request_id);
  return { kind: "result", callId, output, failed: !approve, running: Boolean(approve), isApproval: true };
}

function itemsOf(item: JsonObject, offer: Offer): Item[] {
  const [type, call] = [typeOf(item), responsesCall(item, offer)];
  if (call) return withResult(call, item);
  if (isOutput(item)) {
    const byProvider = item.execution === "server" && type !== "function_call_output";
    return [{ ...resultIn(item, item.call_id ?? item.id), byProvider }];
  }
  if (type === "mcp_approval_response") return [approvalIn(item)];
  if (type === "mcp_list_tools") return [{ ...resultIn(item, item.id ?? type), byProvider: true }];
  if (type === "reasoning") return [reasoningIn(item)];
  const speaker = item.role ? speakerOf(item) : "assistant";
  if (speaker !== "assistant" || type === "message" || type === "") return itemsOfContent(speaker, item.content);
  return [{ kind: "note", text: textIn([item.content ?? "", item.output ?? ""]) }];
}

export const readResponsesItems = (items: JsonObject[], offer: Offer = {}): Item[] =>
  items.flatMap((item) => {
    const names = [item.id, item.type === "compaction" && item.encrypted_content].filter((n) => typeof n === "string");
    return itemsOf(item, offer).map((read) => ({ ...read, names }));
  });

const OWN_TYPE = /_call$|^(?:reasoning|compaction|item_reference|mcp_list_tools|mcp_approval_(?:request|response))$/;

export const responses: MessageFormat = {
  // A message of words reads the same as one of Chat Completions.
  recognises: (item) => OWN_TYPE.test(typeOf(item)) || isOutput(item),
  read: (item) => readResponsesItems([item]),
};
