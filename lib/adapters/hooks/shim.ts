// It runs before and after every tool call, so it loads as little as it can. `fetch` alone would add a third.
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Json } from "@/lib/base/json";
import { labelsOfProcess } from "@/sdk/typescript/src/labels";
import { isNotification, refusalFor } from "./replies";
import { HOOK_PATH, LABELS_HEADER, SHIM_DEADLINE_MS } from "./settings";
import { withholding } from "./withhold";

interface Event {
  hook_event_name?: string;
  prompt?: string;
  prompt_id?: string;
  command_name?: string;
  command_source?: string;
  cwd?: string;
  transcript_path?: string;
  agent_id?: string;
  tool_calls?: { tool_name?: string; tool_use_id: string }[];
  tool_name?: string;
  tool_response?: Json;
}

/** What the model is about to read and no event shows. */
async function unshownIn(event: Event): Promise<object | undefined> {
  const { hook_event_name: name, prompt = "", cwd = ".", transcript_path: transcript, agent_id, tool_calls } = event;
  const skills = tool_calls?.filter(({ tool_name }) => tool_name === "Skill").map((call) => call.tool_use_id) ?? [];
  if (transcript && skills.length > 0) {
    const { resultsOnceWritten } = await import("./unread-results");
    const own = agent_id
      ? join(transcript.replace(/\.jsonl$/, ""), "subagents", `agent-${agent_id}.jsonl`)
      : transcript;
    return { unread_results: await resultsOnceWritten(own, skills) };
  }
  if ((name === "PreToolUse" || name === "Stop") && transcript && event.prompt_id && !agent_id) {
    const loaded = await (await import("./unread-results")).loadedByPrompt(transcript, event.prompt_id);
    return loaded.length > 0 ? { unread_results: loaded } : undefined;
  }
  if (name === "UserPromptExpansion") {
    const { wasRead } = await import("./typed-skills");
    return { command_was_read: await wasRead(prompt, cwd, { name: event.command_name, source: event.command_source }) };
  }
  if (name !== "UserPromptSubmit" && name !== "PreCompact") return undefined;
  const [{ filesOfPrompt }, { unreadResults }] = [await import("./typed-skills"), await import("./unread-results")];
  return {
    mentioned_files: isNotification(prompt) ? [] : await filesOfPrompt(prompt, cwd),
    unread_results: transcript ? await unreadResults(transcript) : [],
  };
}

async function completed(payload: string, event: Event): Promise<string> {
  const unshown = await unshownIn(event);
  if (!unshown) return payload;
  const { readJson, writeJson } = await import("@/lib/base/json");
  return writeJson({ ...(readJson(payload) as object), ...unshown });
}

async function post(serverUrl: string, key: string | undefined, body: string): Promise<object> {
  if (!key) throw new Error("CHECKSIX_KEY is not set");
  const url = new URL(serverUrl.replace(/\/+$/, "") + HOOK_PATH);
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  // The shim's own pid is gone in a moment, and it is not told Claude Code's.
  const { pid, ...labels } = labelsOfProcess();
  const headers = {
    authorization: `Bearer ${key.trim()}`,
    "content-type": "application/json",
    [LABELS_HEADER]: new URLSearchParams(labels).toString(),
  };
  const options = { method: "POST", headers, agent: false, signal: AbortSignal.timeout(SHIM_DEADLINE_MS) };
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, options, resolve).on("error", reject).end(body);
  });
  const answer = await text(reply);
  // Some other server's `{}` must not read as "no objection".
  if (reply.statusCode !== 200 || reply.headers["x-checksix-hook"] === undefined)
    throw new Error(`what answered with status ${reply.statusCode} is not Checksix`);
  return JSON.parse(answer);
}

/** Resolves with the answer to a hook event. With none from the server it throws, or withholds the tool's result. */
export async function answerThroughServer(
  { url, key }: { url: string; key: string | undefined },
  payload: string,
  explain: (error: unknown) => string,
): Promise<object> {
  const event: Event = JSON.parse(payload);
  const answering = post(url, key, await completed(payload, event));
  if (event.hook_event_name !== "PostToolUse") return answering;
  // An exit status cannot replace a result, and nor can a server that could not read it.
  const answer = await answering.catch((error) => refusalFor("PostToolUse", explain(error), { stop: true }));
  return "decision" in answer ? { ...answer, ...withholding(event.tool_name, event.tool_response) } : answer;
}
