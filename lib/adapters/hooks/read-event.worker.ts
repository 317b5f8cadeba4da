// All the work on the body of a hook event.
import { type Draft, draftOf, piecesOfWords } from "@/lib/adapters/drafts";
import type { Outcome } from "@/lib/adapters/item-steps.worker";
import { type Keying, MemoKeys, shortId } from "@/lib/adapters/memo-keys";
import { isObject, type Json, textOf, writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { type Packed, type Paged, pack, paged } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { MAX_BODY_BYTES, parseJson } from "@/lib/base/wire/body";
import { textIn } from "@/lib/formats/conversation/content";
import type { Words } from "@/lib/formats/conversation/item";
import { observationsOf } from "@/lib/formats/conversation/steps";
import { MAX_LIST_LENGTH } from "@/lib/rules/fields";
import { toolFailed } from "@/lib/rules/tool-failure";
import { type HookEvent, hookEventSchema } from "./event";
import { isNotification } from "./replies";
import { NOTICE, withholding } from "./withhold";

/** How Claude Code tells the model that a task has ended. */
const NOTIFICATION =
  /<task-id>([^<]+)<\/task-id>(?:\s*<(?!status>|task-id>)([\w-]+)>[^<]*<\/\2>)*\s*<status>(completed|failed|killed|stopped)</g;

/** The result of the event's own call. */
export interface ReadResult {
  item: Packed<Outcome>;
  digest: string;
  failed: boolean;
  /** A replacement can be sent, and the notice in it will tell it from the result. */
  replaceable: boolean;
  /** The task that the call has left running, and the result as that of a call that goes on. */
  left?: { task: string; item: Packed<Outcome> };
  /** The task that it names, as one of `TaskStop` does. */
  names?: string;
}

/** A result as the model would read it. */
export interface RenderedSteps {
  callId: string;
  hasNotice: boolean;
  steps: Draft[];
}

export interface ReadEvent extends Pick<HookEvent, "session_id" | "tool_name" | "tool_use_id"> {
  name: string;
  subagent: string | undefined;
  isTypedByUser: boolean;
  /** The text of the command that is being expanded was checked with its prompt. */
  commandWasRead: boolean;
  hasUnread: boolean;
  /** Tells this event's call from the session's others. */
  callId: string;
  input: Packed<Json>;
  prompt: { item: Packed<Words | Outcome>; heldKey: string; isNotification: boolean };
  /** The status of each task that the prompt says has ended. */
  endedTasks: Map<string, string>;
  runningTasks: string[] | undefined;
  files: Paged<Draft>;
  result: ReadResult;
  rendered: Paged<RenderedSteps>;
  /** In pieces, if it is more than a step can hold. */
  lastMessage: Packed<string>[];
  /** The JSON of the fields that replace the result, should it be refused. */
  withholding: Uint8Array | undefined;
}

type KeyOfText = (kind: string, ...parts: string[]) => string;

/** Claude Code gives an MCP tool's result as its list of parts. */
const isAllText = (output: Json): boolean =>
  Array.isArray(output) && output.every((part) => isObject(part) && part.type === "text");

const taskIn = (value: Json | undefined) => (typeof value === "string" ? shortId(value) : undefined);

/** An MCP tool's output is its own data, and says nothing of this. */
function taskLeftBy(tool: string, output: Json): string | undefined {
  if (!isObject(output) || tool.startsWith("mcp__")) return undefined;
  const launched = tool === "Monitor" || output.status === "async_launched" || output.status === "remote_launched";
  return taskIn(output.backgroundTaskId ?? (launched ? (output.taskId ?? output.agentId) : undefined));
}

function resultOf({ hook_event_name, tool_name: tool = "", tool_response, error }: HookEvent, keyOf: KeyOfText) {
  // The output is then the error of a call that Claude Code itself takes for failed.
  const threw = hook_event_name === "PostToolUseFailure";
  const output = (threw ? error : tool_response) ?? "";
  const [text, failed, task] = [textOf(output), threw || toolFailed({ output }), taskLeftBy(tool, output)];
  // One that is too long for a step is observed as text anyway.
  const read =
    tool.startsWith("mcp__") && isAllText(output) ? textIn(output) : text.length > MAX_BODY_BYTES ? text : output;
  const item: Outcome = { kind: "result", output: read, failed };
  return {
    item: pack(item),
    digest: keyOf("result", text),
    failed,
    replaceable: !threw && !text.includes(NOTICE),
    left: task === undefined ? undefined : { task, item: pack({ ...item, running: true }) },
    names: isObject(output) ? taskIn(output.task_id) : undefined,
  };
}

function renderedIn({ hook_event_name, tool_calls, unread_results }: HookEvent, keyOf: KeyOfText): RenderedSteps[] {
  const results = hook_event_name === "PostToolBatch" ? tool_calls.concat(unread_results) : unread_results;
  return results.map(({ tool_use_id: callId, tool_response }) => {
    const text = textIn(tool_response);
    const steps = observationsOf(`unread_${keyOf(callId, text)}`, text, "tool").map(draftOf);
    return { callId, hasNotice: text.includes(NOTICE), steps };
  });
}

export default defineTask("read-event", ({ body, keying }: { body: Uint8Array; keying: Keying }): ReadEvent => {
  const [event, keys] = [parse(hookEventSchema, parseJson(body)), new MemoKeys(keying)];
  const { session_id, tool_name, tool_use_id, tool_input, prompt: text } = event;
  const keyOf: KeyOfText = (kind, ...parts) => keys.keyOf(kind, session_id, ...parts);
  const notifies = isNotification(text);
  const ended = notifies ? [...text.matchAll(NOTIFICATION)].slice(0, MAX_LIST_LENGTH) : [];
  const prompt: Words | Outcome = notifies ? { kind: "result", output: text, failed: false } : { kind: "user", text };
  const files = event.mentioned_files.flatMap(({ path, text }) =>
    observationsOf(`file_${keyOf(path, text)}`, `${path}\n${text}`, "file"),
  );
  return {
    session_id,
    tool_name,
    tool_use_id,
    name: shortId(event.hook_event_name),
    subagent: event.agent_id ? shortId(event.agent_id) : undefined,
    isTypedByUser: event.invoked_by === "user",
    commandWasRead: event.command_was_read,
    hasUnread: event.unread_results.length > 0,
    callId: tool_use_id ?? keyOf(writeJson([tool_name, tool_input])),
    input: pack(tool_input),
    prompt: { item: pack(prompt), heldKey: keyOf("held prompts", text), isNotification: notifies },
    endedTasks: new Map(ended.map(([, task = "", , status = ""]) => [shortId(task), status])),
    runningTasks: event.background_tasks?.map(({ id }) => shortId(id)),
    files: paged(files.map(draftOf)),
    result: resultOf(event, keyOf),
    rendered: paged(renderedIn(event, keyOf)),
    lastMessage: piecesOfWords(event.last_assistant_message ?? ""),
    withholding:
      event.hook_event_name === "PostToolUse"
        ? Buffer.from(writeJson(withholding(tool_name, event.tool_response)))
        : undefined,
  };
});
