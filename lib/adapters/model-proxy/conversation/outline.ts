// What the main thread needs of a request's conversation: keys to look up, and its messages packed. It is made in a task.
import { type Asking, askingOf } from "@/lib/adapters/drafts";
import { type MemoKeys, shortId } from "@/lib/adapters/memo-keys";
import { type Json, textOf, writeJson } from "@/lib/base/json";
import { type Packed, type Paged, pack, paged } from "@/lib/base/pool/packed";
import { invalid } from "@/lib/base/problem";
import { type Input, isClientCall, isInput } from "@/lib/formats/conversation/item";
import { MAX_PARTS_PER_REPLY, type ModelRequest } from "@/lib/formats/providers/protocol";
import { bareWords, type Traces, tracesOf, wholeSayings } from "./authorship";
import type { Client } from "./client";
import { type EarlierTurns, earlierTurnsOf } from "./relink.worker";
import { seenWordsKey, type Trail, trailOf } from "./sayings";

/** As many as a run holds steps. */
const MAX_MESSAGES = 100_000;

/** A user's message, a tool's result, or words in the model's place. */
export interface Message {
  item: Packed<Input>;
  kind: "user" | "result" | "running" | "assistant";
  /** Among the request's items. */
  position: number;
  seenKey: string;
  /** Of all the words that it stands among, which may be one reply. */
  wholeSeenKey?: string;
}

export interface Result {
  position: number;
  callId: string;
  mark?: string;
  running?: boolean;
  /** It answers a call that awaits approval, and the history does not show that the provider has run that call. */
  isOpenApproval?: boolean;
  /** If the request shows it. */
  call: Asking | undefined;
}

/** The results since the user's message `turn`. The last `latest` of them follow the model's last words. */
export interface Results {
  turn: string;
  all: Result[];
  latest: number;
}

export interface Outline {
  messages: Paged<Message>;
  /** The position of the last message. */
  end: number;
  /** The key of the user's last message. */
  turn: string;
  requestKey: string;
  /** Of the memo that lists the requests with this wording. */
  attemptsKey: string;
  results: Results;
  trail: Trail;
  traces: Traces;
  /** Only where a secret has been lost. */
  earlierTurns?: EarlierTurns;
}

type Opened = Omit<Message, "item"> & { item: Input };

function resultsOf({ items }: ModelRequest, messages: Opened[], end: number): Results {
  // A trailing model message is a prefill, and no turn.
  const lastTurn = items.findLastIndex((item, position) => !isInput(item) && position < end);
  const latest = messages.filter(({ kind, position }) => kind !== "user" && position > lastTurn).length;
  if (latest > MAX_PARTS_PER_REPLY) throw invalid("", `A request brings at most ${MAX_PARTS_PER_REPLY} new results.`);
  // The user's turn that the calls were made in, which text sent along with their results does not end.
  const at = messages.findLastIndex(({ kind, position }) => kind === "user" && position < lastTurn);
  const calls = new Map(items.filter(isClientCall).map((call) => [call.mark ?? call.id, call]));
  const ran = new Set(items.flatMap((item) => (item.kind === "call" && item.byProvider ? [item.id] : [])));
  const askings = new Map<unknown, Asking>();
  const all = messages
    .slice(at + 1)
    .flatMap(({ item, position }) => (item.kind === "result" ? [{ ...item, position }] : []))
    .slice(-MAX_PARTS_PER_REPLY)
    .map(({ position, callId, mark, running, isApproval }): Result => {
      const call = calls.get(mark ?? callId);
      if (call?.tool && !askings.has(call)) askings.set(call, askingOf(call));
      const isOpenApproval = isApproval && !ran.has(callId);
      return { position, callId: shortId(callId), mark, running, isOpenApproval, call: askings.get(call) };
    });
  return { turn: messages[at]?.seenKey ?? "", all, latest };
}

/** The agent's own model may not have written them. They are checked as a user's would be. */
function wordsOf(keys: MemoKeys, { items }: ModelRequest): Opened[] {
  const wholeKeys = new Map<string, string>();
  const wholes = wholeSayings(items);
  for (const whole of new Set(wholes.values())) wholeKeys.set(whole, seenWordsKey(keys, whole));
  return items.flatMap((item, position): Opened[] => {
    const words = item.kind === "assistant" ? bareWords(item.text) : "";
    if (item.kind !== "assistant" || words === "") return [];
    const seen = { seenKey: seenWordsKey(keys, words), wholeSeenKey: wholeKeys.get(wholes.get(position) ?? "") };
    return [{ item: { kind: "user", text: item.text }, kind: "assistant", position, ...seen }];
  });
}

export function outlineOf(
  keys: MemoKeys,
  request: ModelRequest,
  body: Json,
  client: Client,
  relinks: boolean,
): Outline {
  const { items, continues } = request;
  const messages = items.flatMap((item, position): Opened[] => {
    if (!isInput(item)) return [];
    const seenKey = keys.keyOf("seen", item.kind, item.kind === "user" ? item.text : textOf(item.output));
    return [{ item, kind: item.kind === "result" && item.running ? "running" : item.kind, position, seenKey }];
  });
  const all = messages.concat(wordsOf(keys, request)).sort((a, b) => a.position - b.position);
  if (all.length > MAX_MESSAGES) throw invalid("", `A request holds at most ${MAX_MESSAGES} messages and results.`);
  const digests = new Map(messages.map(({ position, seenKey }) => [position, seenKey]));
  const trail = trailOf(keys, request, digests, client.run === undefined ? client : { label: client.label });
  const end = messages.at(-1)?.position ?? 0;
  return {
    messages: paged(all.map((message) => ({ ...message, item: pack(message.item) }))),
    end,
    turn: messages.findLast(({ kind }) => kind === "user")?.seenKey ?? "",
    requestKey: keys.keyOfList(["request", continues, ...digests.values()]),
    attemptsKey: keys.keyOf("attempts", items.length > 0 ? trail.wording : writeJson(body)),
    results: resultsOf(request, messages, end),
    trail,
    traces: tracesOf(keys, request),
    earlierTurns: relinks ? earlierTurnsOf(items) : undefined,
  };
}
