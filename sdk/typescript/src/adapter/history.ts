// Agents in other processes, or with no adapter, may have worked on a history. Only the server knows of them.
import { createHash } from "node:crypto";
import { argsOf } from "../json.js";
import type { Run } from "../run.js";
import type { Authors, Content, Source } from "../types.js";
import type { Item } from "./reading.js";
import type { ModelsCall, Reply } from "./reply.js";

/** The server looks no further back. */
const MAX_ITEMS = 100;
/** With the latest first, so that a request stays within the limit on a body. */
const MAX_CHARS = 500_000;
/** The server knows these words, and no rule takes them for a result. */
const TOO_LONG = "[Too long to record]";

/** The server's digests leave white space out, since clients trim and join a message's parts in their own ways. */
const squeezed = (text: string): string => text.replaceAll(/\s+/g, "");

function withinLimit(): (text: string) => string {
  let room = MAX_CHARS;
  return (text) => {
    if (text.length > room) return TOO_LONG;
    room -= text.length;
    return text;
  };
}

/** Another agent's permitted call, by which this one has the task. */
export interface Giver {
  seq: number;
  /** The call is of an earlier turn, which has observed it. */
  isLasting: boolean;
  parentToken: string;
  content: Content;
}

/** What one call to a model reads. */
export class History {
  /** The last of the items. A call has the digest of the prompts and results before it. */
  readonly #recent: { item: Item; after: string }[] = [];
  readonly #after: string;
  readonly #prompt: string;
  #authors: Authors | undefined;

  constructor(
    readonly items: Item[],
    /** Names the history that the provider keeps. */
    private readonly continues: string | undefined,
    /** The calls that the agent has made or read in this run. */
    private readonly knownCalls: Set<string>,
  ) {
    const inputs = createHash("sha256").update(continues ?? "");
    const spoken = items.filter(({ role }) => role !== "system");
    for (const [position, item] of spoken.entries()) {
      if (position >= spoken.length - MAX_ITEMS)
        this.#recent.push({ item, after: item.role === "call" ? inputs.copy().digest("base64url") : "" });
      if (item.role === "user") inputs.update(squeezed(item.content));
      if (item.role === "tool") inputs.update(`\n${squeezed(item.text)}`);
    }
    const [prompt = ""] = items.flatMap((item) => (item.role === "user" ? item.content : [])).slice(-1);
    this.#after = inputs.digest("base64url");
    this.#prompt = createHash("sha256").update(squeezed(prompt)).digest("base64url");
  }

  /** Asks the server until it has told, and only if another agent may have added something. */
  async findAuthors(run: Run, hasUnknownWords: boolean): Promise<void> {
    const hasUnknownCalls =
      this.#calls.some((call) => !this.knownCalls.has(call)) ||
      (this.continues !== undefined && this.items.some(({ role }) => role === "tool"));
    if (this.#isTold || !(hasUnknownCalls || hasUnknownWords)) return;
    const fit = withinLimit();
    const items = [...this.#recent].reverse().map(({ item, after }) => {
      if (item.role === "call") return { kind: "call", id: item.id, tool: item.tool, args: fit(item.args), after };
      if (item.role === "tool") return { kind: "result", callId: item.callId, output: fit(item.text) };
      return { kind: item.role, text: fit(item.content) };
    });
    this.#authors = await run.findAuthors({ items: items.reverse(), continues: this.continues });
  }

  get isWithheld(): boolean {
    return this.#authors?.isWithheld === true;
  }

  get conversation(): Authors["conversation"] {
    return this.#authors?.conversation;
  }

  get giver(): Giver | undefined {
    const giver = this.#authors?.giver;
    const item = giver && this.#recent[giver.position]?.item;
    const call = item?.role === "call" && { tool: item.tool, args: argsOf(item.args) };
    return giver && { ...giver, content: call || "[A call that the provider keeps]" };
  }

  sourceOf(item: Item): Source | undefined {
    return this.#authors?.sources.find(({ position }) => this.#recent[position]?.item === item)?.source;
  }

  markRead(): void {
    if (this.#isTold) for (const call of this.#calls) this.knownCalls.add(call);
  }

  /** The `reply` of a step, by which the server knows it in another agent's history. `calls` are to get permits. */
  place({ id }: Reply, calls: ModelsCall[]) {
    const fit = withinLimit();
    for (const call of calls) this.knownCalls.add(this.#after + call.id);
    const sent = calls.slice(-MAX_ITEMS).map((call) => ({ ...call, args: fit(call.args) }));
    return { id, after: this.#after, prompt: this.#prompt, continues: this.continues, calls: sent };
  }

  get #isTold(): boolean {
    return this.#authors !== undefined && !this.isWithheld;
  }

  get #calls(): string[] {
    return this.#recent.flatMap(({ item, after }) => (item.role === "call" ? after + item.id : []));
  }
}
