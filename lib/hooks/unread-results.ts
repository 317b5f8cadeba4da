// When a turn is stopped after a tool has run, the result stays in the conversation and goes with the next request.
import { open } from "node:fs/promises";
import { codeOf } from "@/lib/common/problem";
import type { Json } from "@/lib/rules/json";
import { readJson } from "@/lib/rules/json-text";
import type { RenderedResult } from "./event";

/** Claude Code keeps a long result in a file of its own, so the last batch is far smaller than this. */
const TAIL_BYTES = 16 * 1024 * 1024;

interface Entry {
  message?: {
    role?: string;
    model?: string;
    id?: string;
    content?: string | { type?: string; tool_use_id: string; content?: Json }[];
  };
}

async function tailOf(path: string): Promise<string> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const length = Math.min(size, TAIL_BYTES);
    return (await file.read(Buffer.alloc(length), 0, length, size - length)).buffer.toString();
  } finally {
    await file.close();
  }
}

function messageIn(line: string): Entry["message"] {
  try {
    return (readJson(line) as Entry).message;
  } catch {
    // The first line may be cut, and the last still being written.
    return undefined;
  }
}

/** The results that the session's transcript has for the model's last reply. */
export async function unreadResults(transcriptPath: string): Promise<RenderedResult[]> {
  const tail = await tailOf(transcriptPath).catch((error) => (codeOf(error) === "ENOENT" ? "" : Promise.reject(error)));
  const results: RenderedResult[] = [];
  // One reply takes a line for each of its blocks, and results may stand between them.
  let [lastReply, ofLastReply] = [undefined as string | undefined, 0];
  for (const line of tail.split("\n").reverse()) {
    const { role, model, id, content } = messageIn(line) ?? {};
    if (role === "assistant" && model !== "<synthetic>") {
      if (lastReply !== undefined && id !== lastReply) return results.slice(0, ofLastReply);
      [lastReply, ofLastReply] = [id, results.length];
    }
    for (const block of Array.isArray(content) ? content : [])
      if (block.type === "tool_result") results.push({ tool_use_id: block.tool_use_id, tool_response: block.content });
  }
  return results;
}
