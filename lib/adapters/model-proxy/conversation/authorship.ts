// Agents of a team pass one history among them. These are the digests by which any of them finds who wrote a part of it.
// They are made in a task, under keys that belong to no one agent.
import { createHash, hash } from "node:crypto";
import { MemoKeys } from "@/lib/adapters/memo-keys";
import { canonicalJson, isObject, type Json, type JsonObject, textOf, writeJson } from "@/lib/base/json";
import { type Packed, pack } from "@/lib/base/pool/packed";
import { type Item, isClientCall, isInput, type ToolCall, type ToolResult } from "@/lib/formats/conversation/item";
import { decisionOn } from "@/lib/formats/conversation/steps";
import type { ModelRequest, Reply } from "@/lib/formats/providers/protocol";
import { MIN_TELLING_CHARS, squeezed } from "./sayings";

/** The latest of a history that are looked up. An older text is still checked, as nobody's. */
const MAX_CALLS_TRACED = 24;
const MAX_TEXTS_TRACED = 12;
/** Of the arguments of one call, any of which may be the task of an agent that is used as a tool. */
const MAX_TASKS_PER_CALL = 3;
/** LangGraph may put its speaker's name round a text. */
const NAMED = /^<name>[^<]{0,200}<\/name><content>(.*)<\/content>$/s;
/** A call that LangGraph writes into the history itself. No tool runs for it. */
const HANDING_BACK = /^transfer_back_to_/;

export interface CallTrace {
  /** Of the call, or of its result where the provider keeps the call. */
  position: number;
  digest: string;
  /** Absent where the provider keeps the call. */
  content?: Packed<JsonObject>;
  isMadeUp: boolean;
  result?: {
    position: number;
    /** Of the same words as the answer to a task in the call's arguments. */
    answers: string[];
  };
}

export interface TextTrace {
  position: number;
  role: "user" | "assistant";
  /** The surest first. */
  digests: string[];
  /** Of a user's message, as the task in a call's arguments. */
  task?: string;
}

/** Where a reply stands: after these messages and results, and in answer to this prompt. */
export interface Setting {
  before: string;
  prompt: string;
  continues?: string;
}

export interface Traces {
  calls: CallTrace[];
  texts: TextTrace[];
  setting: Setting;
}

/** What a reply is remembered by. */
export interface Writings {
  words: string[];
  /** For each call. */
  calls: { digests: string[]; tasks: string[] }[];
}

const sharedKeys = ({ keying }: MemoKeys) => new MemoKeys({ ...keying, agent: "" });

export const bareWords = (text: string): string => squeezed(NAMED.exec(text)?.[1] ?? text);

/** From the prompt's plain digest, which is all that an adapter sends of it with a reply. */
export const promptKeyOf = (keys: MemoKeys, digest: string): string => sharedKeys(keys).keyOf("task", digest);

const promptDigest = (keys: MemoKeys, text: string): string =>
  promptKeyOf(keys, hash("sha256", squeezed(text), "base64url"));

/** Short words are told from the same words elsewhere by the prompt that they answer. */
const wordDigests = (keys: MemoKeys, prompt: string, words: string): string[] =>
  [keys.keyOf("said", prompt, words)].concat(words.length >= MIN_TELLING_CHARS ? keys.keyOf("said", words) : []);

function callDigest(keys: MemoKeys, before: string, call: ToolCall): string {
  const { tool, args } = decisionOn(call);
  return keys.keyOf("called", before, call.mark ?? call.id, tool, canonicalJson(args));
}

const storedCallDigest = (keys: MemoKeys, history: string, id: string) => keys.keyOf("stored call", history, id);

/** An agent that is used as a tool is given one of the texts in the arguments, or all of them as JSON. */
function tasksIn(keys: MemoKeys, args: Json): string[] {
  const values = isObject(args) ? Object.values(args) : [args];
  const texts = values.filter((value) => typeof value === "string").filter((text) => /\S\s+\S/.test(text));
  const tasks = texts.length > 0 && values.length > 1 ? [writeJson(args), ...texts] : texts;
  return tasks
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_TASKS_PER_CALL)
    .map((task) => promptDigest(keys, task));
}

/** A reply may come back as several texts. For each of these, the words of all that follow the same message. */
export function wholeSayings(items: Item[]): Map<number, string> {
  const wholes = new Map<number, string>();
  let parts: [position: number, text: string][] = [];
  for (const [position, item] of [...items, undefined].entries()) {
    if (item?.kind === "assistant") parts.push([position, item.text]);
    if (item && !isInput(item)) continue;
    const whole = parts.length > 1 ? parts.map(([, text]) => bareWords(text)).join("") : undefined;
    if (whole) for (const [part] of parts) wholes.set(part, whole);
    parts = [];
  }
  return wholes;
}

const lastPositions = (items: Item[], count: number, fits: (item: Item) => boolean) =>
  new Set(items.flatMap((item, position) => (fits(item) ? [position] : [])).slice(-count));

/** Where `items` are only the end of a history, `afters` has for each call the digest of what came before it. */
export function tracesOf(
  own: MemoKeys,
  { items, continues }: Pick<ModelRequest, "items" | "continues">,
  afters: (string | undefined)[] = [],
): Traces {
  const [keys, wholes] = [sharedKeys(own), wholeSayings(items)];
  const tracedCalls = lastPositions(items, MAX_CALLS_TRACED, isClientCall);
  const isText = (item: Item) => (item.kind === "user" || item.kind === "assistant") && item.text.trim() !== "";
  const tracedTexts = lastPositions(items, MAX_TEXTS_TRACED, isText);
  const [calls, texts]: [CallTrace[], TextTrace[]] = [[], []];
  const awaited = new Map<string, { trace: CallTrace; args: Json }>();
  // Each agent is shown its own system prompt, and its framework may reword what models said. The rest is the same for all.
  // The adapters of both SDKs make this digest too.
  const inputs = createHash("sha256").update(continues ?? "");
  const before = () => inputs.copy().digest("base64url");
  let promptText = "";
  let promptKey: string | undefined;
  const prompt = () => (promptKey ??= promptDigest(keys, promptText));

  function traceResult({ callId, mark, output }: ToolResult, position: number): void {
    const call = awaited.get(mark ?? callId);
    awaited.delete(mark ?? callId);
    const answers = (call ? tasksIn(keys, call.args) : []).map((task) =>
      keys.keyOf("said", task, squeezed(textOf(output))),
    );
    if (call) call.trace.result = { position, answers };
    else if (continues !== undefined && calls.length < MAX_CALLS_TRACED)
      calls.push({
        position,
        digest: storedCallDigest(keys, continues, callId),
        isMadeUp: false,
        result: { position, answers },
      });
  }

  for (const [position, item] of items.entries()) {
    if (isClientCall(item) && tracedCalls.has(position)) {
      const content = decisionOn(item);
      const isMadeUp = HANDING_BACK.test(item.tool) && canonicalJson(content.args) === "{}";
      const trace = {
        position,
        digest: callDigest(keys, afters[position] ?? before(), item),
        content: pack(content),
        isMadeUp,
      };
      calls.push(trace);
      awaited.set(item.mark ?? item.id, { trace, args: content.args });
    } else if ((item.kind === "user" || item.kind === "assistant") && tracedTexts.has(position)) {
      const digests = [wholes.get(position) ?? [], bareWords(item.text)]
        .flat()
        .flatMap((words) => wordDigests(keys, prompt(), words));
      texts.push({
        position,
        role: item.kind,
        digests,
        task: item.kind === "user" ? promptDigest(keys, item.text) : undefined,
      });
    }
    if (!isInput(item)) continue;
    if (item.kind === "user") [promptText, promptKey] = [item.text, undefined];
    else if (!item.running) traceResult(item, position);
    inputs.update(item.kind === "user" ? squeezed(item.text) : `\n${squeezed(textOf(item.output))}`);
  }
  return { calls, texts, setting: { before: before(), prompt: prompt(), continues } };
}

export function writingsOf(
  own: MemoKeys,
  { before, prompt, continues }: Setting,
  reply: Pick<Reply, "text" | "calls" | "names">,
): Writings {
  const [keys, words] = [sharedKeys(own), bareWords(reply.text)];
  // A later request names the reply itself, or the same stored conversation.
  const histories = [reply.names?.[0] ?? [], continues ?? []].flat();
  return {
    words: words === "" ? [] : wordDigests(keys, prompt, words),
    calls: reply.calls.map((call) => ({
      digests: [callDigest(keys, before, call), ...histories.map((name) => storedCallDigest(keys, name, call.id))],
      tasks: tasksIn(keys, decisionOn(call).args),
    })),
  };
}
