// What the main thread needs of a model's reply. It is made in a task, or in place of a small stream.
import { estimateTokens } from "@checksix/sdk";
import { type Asking, askingOf, piecesOfWords } from "@/lib/adapters/drafts";
import type { Outcome } from "@/lib/adapters/item-steps.worker";
import { type Keying, MemoKeys, shortId } from "@/lib/adapters/memo-keys";
import { type JsonObject, textOf } from "@/lib/base/json";
import { type Packed, pack } from "@/lib/base/pool/packed";
import { stageOfReply } from "@/lib/formats/conversation/steps";
import { type Expectations, MAX_PARTS_PER_REPLY, type Reply } from "@/lib/formats/providers/protocol";
import type { ProtocolName } from "@/lib/formats/providers/protocols";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import type { Usage } from "@/lib/rules/step";
import { type Setting, type Writings, writingsOf } from "./conversation/authorship";
import { keysOfReply, type ReplyKeys, type Trail } from "./conversation/sayings";
import { deliveryKeys } from "./withheld-items";

const CHARS_PER_UNSEEN_TOKEN = 4;

/** What of a request decides how its reply is read. */
export interface Question {
  protocol: ProtocolName;
  expects: Expectations;
  next: Trail["next"];
  setting: Setting;
  continues: boolean;
  keying: Keying;
  providerKey: string | undefined;
}

export interface ReadReply extends Pick<Reply, "model" | "usage" | "usageIsPartial"> {
  stage: "orient" | "respond";
  content: Packed<string | JsonObject>;
  /** The rest of a text that one step could not hold. */
  more?: Packed<string>[];
  calls: { id: string; mark?: string; asks: Asking; awaitsApproval?: boolean }[];
  /** Of the tools that the provider ran while it answered. */
  results: { callId: string; item: Packed<Outcome> }[];
  /** An estimate, for a provider that reports none. */
  writtenTokens: number;
  keys: ReplyKeys;
  writings: Writings;
  /** For a reply that the provider stores. */
  deliveryKeys: string[];
}

/** An answer of the upstream's, read to its end or as far as it came. */
export interface Answer {
  reply: ReadReply;
  /** What the client has yet to get of it. */
  body: Uint8Array;
  /** It ends in the upstream's own error. */
  failed?: boolean;
  /** Why the client may not have it. */
  withheld?: { code: string; message: string };
}

const NO_TEXT = "[No text]";

/** For a request that the provider may charge for, though nothing of its reply can be read. */
export const NOTHING_READ: ReadReply = {
  stage: "orient",
  content: NO_TEXT,
  calls: [],
  results: [],
  writtenTokens: 0,
  keys: { names: [], words: [], seen: [] },
  writings: { words: [], calls: [] },
  deliveryKeys: [],
};

function tokensWritten({ text, calls, writtenChars = 0 }: Reply): number {
  const seen = text + calls.map(({ args }) => textOf(args)).join("");
  return estimateTokens(seen) + Math.ceil(Math.max(0, writtenChars - seen.length) / CHARS_PER_UNSEEN_TOKEN);
}

export function readOf(whole: Reply, { next, setting, continues, keying }: Question): ReadReply {
  const { model, text, usage, usageIsPartial } = whole;
  // A reply with more is withheld, and is recorded only for what it cost.
  const bounded = <Part>(parts: Part[] = []) => parts.slice(0, MAX_PARTS_PER_REPLY);
  const [keys, calls, names] = [new MemoKeys(keying), bounded(whole.calls), bounded(whole.names)];
  const [first, ...more] = piecesOfWords(text);
  const toolCalls = calls.map(({ tool }) => tool.slice(0, MAX_NAME_LENGTH));
  return {
    model: model?.slice(0, MAX_NAME_LENGTH),
    usage,
    usageIsPartial,
    stage: stageOfReply(text, { callsTool: calls.length > 0 }),
    content: first ?? (calls.length > 0 ? pack({ toolCalls }) : NO_TEXT),
    more,
    calls: calls.map(({ id, mark, awaitsApproval, ...call }) => ({
      id: shortId(id),
      mark,
      awaitsApproval,
      asks: askingOf(call),
    })),
    results: bounded(whole.results).map((result) => ({ callId: shortId(result.callId), item: pack(result) })),
    writtenTokens: tokensWritten(whole),
    keys: keysOfReply(keys, next, whole),
    writings: writingsOf(keys, setting, { text, calls, names }),
    deliveryKeys: continues ? deliveryKeys(keys, { calls, names }) : [],
  };
}

/** The provider's figures where it gave them, and an estimate of the rest. */
export function usageOf({ usage, usageIsPartial, writtenTokens }: ReadReply, estimatedInput: number): Usage {
  const inputTokens = usage?.inputTokens || estimatedInput;
  const reported = usage?.outputTokens ?? 0;
  const outputTokens = reported > 0 && !usageIsPartial ? reported : Math.max(reported, writtenTokens);
  const isExact = !usageIsPartial && inputTokens === usage?.inputTokens && outputTokens === reported;
  return { ...usage, inputTokens, outputTokens, estimated: !isExact || undefined };
}
