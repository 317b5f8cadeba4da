// It runs before and after every tool call, so it loads as little as it can. `fetch` alone would add a third.
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { Json } from "@/lib/rules/json";
import { refusalFor } from "./replies";
import { HOOK_PATH, SHIM_DEADLINE_MS } from "./settings";
import { withholding } from "./withhold";

interface Event {
  hook_event_name?: string;
  prompt?: string;
  cwd?: string;
  transcript_path?: string;
  tool_name?: string;
  tool_response?: Json;
}

/** Adds what the model is about to read and no event shows. The events of tools go on byte for byte. */
async function completed(payload: string, event: Event): Promise<string> {
  const { hook_event_name: name, prompt = "", cwd = ".", transcript_path: transcript } = event;
  if (name !== "UserPromptSubmit" && name !== "PreCompact") return payload;
  const { mentionedFiles, unreadResults, writeJson } = {
    ...(await import("./mentioned-files")),
    ...(await import("./unread-results")),
    ...(await import("@/lib/rules/json-text")),
  };
  const unread_results = transcript ? await unreadResults(transcript) : [];
  return writeJson({ ...event, mentioned_files: await mentionedFiles(prompt, cwd), unread_results });
}

async function post(serverUrl: string, key: string | undefined, body: string): Promise<object> {
  if (!key) throw new Error("CHECKSIX_KEY is not set");
  const url = new URL(serverUrl.replace(/\/+$/, "") + HOOK_PATH);
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const headers = { authorization: `Bearer ${key.trim()}`, "content-type": "application/json" };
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
