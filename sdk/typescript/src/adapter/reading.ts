// Every call to a model repeats its conversation. This finds what is new to an agent, and who wrote it.
import type { Content, Source } from "../types.js";
import { fingerprint, Recent } from "./recent.js";
import type { ModelsCall } from "./reply.js";

/** For the whole process. What is forgotten is only checked again. */
const MAX_REMEMBERED = 100_000;

export interface Author {
  agent: string;
  /** Of the step that recorded the words. */
  seq: number;
}

/** A message that a model is about to read. A result's `text` is as the provider gets it. */
type Message =
  | { role: "system" | "user" | "assistant"; content: string; author?: Author }
  | { role: "tool"; content: Content; text: string; callId: string };

export type Item = Message | ({ role: "call" } & ModelsCall);

export interface News {
  item: Item;
  content: Content;
  source: Source;
  markRead(): void;
}

const read = new Recent<true>(MAX_REMEMBERED);
const authors = new Recent<Author>(MAX_REMEMBERED);

export const fromPeer = (seq: number, channel?: string): Source => ({
  kind: "PEER_INFLUENCED",
  channel,
  origin: seq || undefined,
});

/** One agent's reading, in one run. */
export class Reading {
  readonly #ofRun: string;
  readonly #ofConversation: string;

  constructor(
    private readonly agent: string,
    private readonly task: string,
    run: string,
    conversation: string | undefined,
  ) {
    this.#ofRun = fingerprint(agent, "run", run);
    this.#ofConversation = conversation === undefined ? this.#ofRun : fingerprint(agent, conversation);
  }

  wrote(text: string, seq: number): void {
    for (const among of [this.task, this.agent, ""]) authors.set(fingerprint(among, text), { agent: this.agent, seq });
  }

  /** The result of its own call is checked as an act. */
  called(callId: string): void {
    let times = 1;
    while (read.get(this.#resultKey(callId, times))) times++;
    read.set(this.#resultKey(callId, times), true);
  }

  news(items: Item[]): News[] {
    const prompt = items.findLast(({ role }) => role === "user");
    const repeats = new Map<string, number>();
    const timesOf = (key: string) => repeats.set(key, (repeats.get(key) ?? 0) + 1).get(key) ?? 1;
    return items.flatMap((item) => {
      if (item.role === "call") return [];
      const keys =
        item.role === "tool"
          ? [this.#resultKey(item.callId, timesOf(item.callId))]
          : this.#keysOf(item, item === prompt, timesOf);
      const source = read.get(keys[0] as string) ? undefined : this.#sourceOf(item);
      // A prompt of images alone still begins its run, and meets its budgets.
      const content = item.content || (item === prompt ? "[A message with no text]" : "");
      const markRead = () => {
        for (const key of keys) read.set(key, true);
      };
      return source && content !== "" ? [{ item, content, source, markRead }] : [];
    });
  }

  /** Some providers number their calls, so another agent's may have the id of this one's. */
  #resultKey(callId: string, times: number): string {
    return fingerprint(this.#ofConversation, callId, times);
  }

  /** Each run records its own instructions and prompt, since a person may well say "yes" twice. */
  #keysOf({ role, content }: Message, isPrompt: boolean, timesOf: (key: string) => number): string[] {
    const words = fingerprint(role, content);
    const times = timesOf(words);
    const scopes = isPrompt || role === "system" ? [this.#ofRun, this.#ofConversation] : [this.#ofConversation];
    return scopes.map((scope) => scope + words + times);
  }

  /** Undefined for the agent's own words. */
  #sourceOf(item: Message): Source | undefined {
    const channel = item.role;
    if (item.role === "system") return { kind: "SELF", channel };
    if (item.role === "tool") return { kind: "EXTERNAL", channel };
    // Graphs pass an agent's answer on as a user's message. Outside its task, that is a person who quotes it.
    const scopes = item.role === "user" ? [this.task] : [this.task, this.agent, ""];
    const author = item.author ?? scopes.map((among) => authors.get(fingerprint(among, item.content))).find(Boolean);
    if (author && author.agent !== this.agent) return fromPeer(author.seq, "assistant");
    return author && item.role === "assistant" ? undefined : { kind: "EXTERNAL", channel };
  }
}
