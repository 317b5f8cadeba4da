// An item of OpenAI Responses, and who runs it.
import { z } from "zod";
import { isObject, type Json } from "@/lib/base/json";
import { textIn } from "@/lib/formats/conversation/content";
import { jsonField } from "@/lib/rules/fields";
import { toolFailed } from "@/lib/rules/tool-failure";
import { type ModelRequest, optionalText, type Reply, type ToolCall, type ToolResult } from "./protocol";
import { checkParts, toolName, unknownKind } from "./reply";

export const itemSchema = z
  .object({
    type: optionalText,
    role: optionalText,
    id: optionalText,
    call_id: optionalText,
    name: optionalText,
    namespace: optionalText,
    server_label: optionalText,
    approval_request_id: optionalText,
  })
  .catchall(jsonField.optional());
export type ResponseItem = z.output<typeof itemSchema>;

/** What of a request decides how its reply is read. */
export type Asking = Pick<ModelRequest, "hasShell">;

/** What no client runs: words, notes, and the calls of tools that only OpenAI runs. */
const INERT_ITEMS = new Set([
  "message",
  "agent_message",
  "reasoning",
  "reasoning_deadline",
  "current_time_reminder",
  "compaction",
  "additional_tools",
  "clock_call",
  "code_interpreter_call",
  "file_search_call",
  "image_generation_call",
  "mcp_approval_response",
  "mcp_call",
  "mcp_list_tools",
  "multi_agent_call",
  "program",
  "web_search_call",
]);

export const isOutput = ({ type }: ResponseItem): boolean =>
  /_call_output$|^(?:tool_search|program)_output$/.test(type ?? "");

export const inContainer = (environment: Json | undefined): boolean =>
  isObject(environment) && String(environment.type).startsWith("container");

/** All but what names the item. */
function fieldsOf({ type, id, call_id, status, execution, caller, created_by, ...fields }: ResponseItem): Json {
  return fields;
}

type Reading = (item: ResponseItem, asking: Asking) => Omit<ToolCall, "id"> | false;

/** The items that a client may run, or have OpenAI run. False where this one is OpenAI's own. */
const CALLS = new Map<ResponseItem["type"], Reading>(
  Object.entries<Reading>({
    function_call: (item) => ({ tool: toolName(item.namespace, item.name), args: item.arguments ?? "" }),
    custom_tool_call: (item) => ({ tool: toolName(item.namespace, item.name), args: item.input ?? "" }),
    mcp_approval_request: (item) => ({
      tool: toolName(item.server_label, item.name),
      args: item.arguments ?? "",
      awaitsApproval: true,
    }),
    computer_call: ({ action, actions }) => ({
      tool: "computer",
      args: action && actions ? { action, actions } : (action ?? actions ?? {}),
    }),
    local_shell_call: ({ action }) => ({ tool: "local_shell", args: action ?? {} }),
    shell_call: ({ action, environment }, { hasShell }) =>
      (hasShell || !inContainer(environment)) && { tool: "shell", args: action ?? {} },
    apply_patch_call: ({ operation }) => ({ tool: "apply_patch", args: operation ?? {} }),
    tool_search_call: (item) =>
      (item.execution ?? (item.call_id ? "client" : "server")) !== "server" && {
        tool: "tool_search",
        args: item.arguments ?? {},
      },
    video_metadata_call: (item) => item.execution !== "server" && { tool: "video_metadata", args: fieldsOf(item) },
    video_read_call: (item) => item.execution !== "server" && { tool: "video_read", args: fieldsOf(item) },
  }),
);

export function callsOf(item: ResponseItem, asking: Asking): ToolCall[] {
  const call = CALLS.get(item.type)?.(item, asking);
  const id = item.type === "mcp_approval_request" ? item.id : (item.call_id ?? item.id);
  return call ? [{ id: id ?? "", ...call }] : [];
}

export function checkItem(item: ResponseItem): void {
  if (!CALLS.has(item.type) && !INERT_ITEMS.has(item.type ?? "") && !isOutput(item))
    throw unknownKind("item", item.type);
  if (item.type === "message") checkParts(item.content);
}

/** A compaction hands back the user's messages too. */
export const saidIn = (items: ResponseItem[]): string =>
  textIn(
    items.map(({ type, role, content }) =>
      (type ?? "message") === "message" && (role ?? "assistant") === "assistant" ? (content ?? "") : "",
    ),
  );

export const idsOf = ({ type, id, encrypted_content }: ResponseItem): string[] =>
  [id, type === "compaction" && encrypted_content].filter((name) => typeof name === "string");

/** OpenAI runs an approved MCP call while it answers. */
function resultsOf(item: ResponseItem): ToolResult[] {
  const { type, approval_request_id: callId, output, error, status } = item;
  const hasEnded = (output ?? error ?? null) !== null || status === "completed" || status === "failed";
  if (type !== "mcp_call" || !callId || !hasEnded) return [];
  return [{ kind: "result", callId, text: textIn([output ?? "", error ?? ""]), failed: toolFailed(item) }];
}

export const partsOf = (id: Json | undefined, output: ResponseItem[]): Pick<Reply, "ids" | "results"> => ({
  ids: [...new Set([...(typeof id === "string" ? [id] : []), ...output.flatMap(idsOf)])],
  results: output.flatMap(resultsOf),
});
