// When a turn is stopped after a tool has run, the result stays in the conversation and goes with the next request.
import { open } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { type Json, readJsonOr } from "@/lib/base/json";
import { codeOf } from "@/lib/base/problem";
import type { RenderedResult } from "./event";

/** Claude Code keeps a long result in a file of its own, so the last batch is far smaller than this. */
const TAIL_BYTES = 16 * 1024 * 1024;
/** With the shim's own deadline, it stays within the hook's. */
const WRITE_WAIT_MS = 3000;
const READ_TRANSCRIPT_EVERY_MS = 50;

interface Entry {
  uuid?: string;
  sourceToolUseID?: string;
  /** Claude Code has added it to the user's prompt. */
  turnCompanion?: boolean;
  attachment?: { type?: string; content?: { file?: { content?: string } } };
  message?: {
    role?: string;
    model?: string;
    id?: string;
    content?: string | { type?: string; tool_use_id: string; content?: Json }[];
  };
}

async function tailOf(path: string): Promise<Buffer> {
  const file = await open(path).catch((error) => (codeOf(error) === "ENOENT" ? undefined : Promise.reject(error)));
  if (!file) return Buffer.alloc(0);
  try {
    const { size } = await file.stat();
    const length = Math.min(size, TAIL_BYTES);
    return (await file.read(Buffer.alloc(length), 0, length, size - length)).buffer;
  } finally {
    await file.close();
  }
}

function entryIn(line: string): Entry {
  // The first line may be cut, and the last still being written.
  return (readJsonOr(line, null) ?? {}) as Entry;
}

/** The text that a skill loads, and the files that it names, have no call of their own and go by their entry's id. */
function resultsIn({ uuid, sourceToolUseID, attachment, message }: Entry): RenderedResult[] {
  const content = message?.content;
  const loaded = attachment?.type === "file" ? attachment.content?.file?.content : sourceToolUseID && content;
  const results = (Array.isArray(content) ? content : [])
    .filter(({ type }) => type === "tool_result")
    .map((block) => ({ tool_use_id: block.tool_use_id, tool_response: block.content }));
  return results.length === 0 && uuid && loaded ? [{ tool_use_id: uuid, tool_response: loaded }] : results;
}

/** The results that the session's transcript has for the model's last reply. */
export async function unreadResults(transcriptPath: string): Promise<RenderedResult[]> {
  const tail = (await tailOf(transcriptPath)).toString();
  const results: RenderedResult[] = [];
  // One reply takes a line for each of its blocks, and results may stand between them.
  let [lastReply, ofLastReply] = [undefined as string | undefined, 0];
  for (const line of tail.split("\n").reverse()) {
    const entry = entryIn(line);
    const { role, model, id } = entry.message ?? {};
    if (role === "assistant" && model !== "<synthetic>") {
      if (lastReply !== undefined && id !== lastReply) return results.slice(0, ofLastReply);
      [lastReply, ofLastReply] = [id, results.length];
    } else results.push(...resultsIn(entry));
  }
  return results;
}

/** The same, once the transcript has the results of these calls. Claude Code writes it a moment after the event. */
export async function resultsOnceWritten(transcriptPath: string, callIds: string[]): Promise<RenderedResult[]> {
  for (const untilMs = performance.now() + WRITE_WAIT_MS; ; await sleep(READ_TRANSCRIPT_EVERY_MS)) {
    const results = await unreadResults(transcriptPath);
    const isWritten = callIds.every((id) => results.some(({ tool_use_id }) => tool_use_id === id));
    if (isWritten || performance.now() > untilMs) return results;
  }
}

/** What a skill that was typed as this prompt has loaded. It runs before every call, so it parses nothing else. */
export async function loadedByPrompt(transcriptPath: string, promptId: string): Promise<RenderedResult[]> {
  const tail = await tailOf(transcriptPath);
  const [promptAt, results] = [tail.indexOf(`"promptId":${JSON.stringify(promptId)}`), [] as RenderedResult[]];
  if (promptAt < 0 || !tail.includes('"turnCompanion":true', promptAt)) return results;
  for (const line of tail.subarray(promptAt).toString().split("\n")) {
    const entry = entryIn(line);
    const { uuid, turnCompanion, message } = entry;
    if (message?.role === "assistant") break;
    if (uuid && turnCompanion) results.push({ tool_use_id: uuid, tool_response: message?.content });
    else results.push(...resultsIn(entry));
  }
  return results;
}
