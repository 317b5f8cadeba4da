// A model request repeats its whole conversation. This finds what is new in it, and which run that belongs to.
import { LRUCache } from "lru-cache";
import type { Draft } from "@/lib/adapters/drafts";
import type { Gate, Place } from "@/lib/adapters/gate";
import type { ItemToRecord } from "@/lib/adapters/item-steps.worker";
import { Memos } from "@/lib/adapters/memos";
import { newId } from "@/lib/base/ids";
import { pagesOf } from "@/lib/base/pool/packed";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { Client } from "./client";
import { EarlierReplies } from "./earlier-replies";
import type { Message, Outline, Result } from "./outline";
import { relink } from "./relink";
import { type CallName, ResultPermits } from "./result-permits";
import { Retries, type Setback } from "./retries";
import type { ReplyKeys } from "./sayings";

const MAX_CACHED_SEEN = 100_000;

/** The memos of messages that have passed their checks. They never change, so no other writer can outdate them. */
const seenCache: Service<LRUCache<string, true>> = { create: () => new LRUCache({ max: MAX_CACHED_SEEN }) };

/** `storage` only adds to a conversation that the provider keeps, and asks no model. */
export type Purpose = "reply" | "embeddings" | "storage";

/** The run of a request, and the client's answers to calls that await its approval. */
export type News = Pick<Place, "run" | "follows"> & { approvals: Result[] };

export class Conversation {
  readonly #call: { core: Core; caller: AgentCaller };
  readonly #memos: Memos;
  readonly #seen: LRUCache<string, true>;
  readonly #permits: ResultPermits;
  readonly #earlier: EarlierReplies;
  readonly #retries: Retries;
  readonly #namedRun: string | undefined;
  /** These three are known once it is open. */
  #run = "";
  /** The keys of the messages that have not passed before, a page at a time. */
  readonly #unseen: Set<string>[] = [];
  /** For each result that the request brings, by position. */
  readonly #causes = new Map<number, ItemToRecord["cause"]>();
  /** No header and no call names its run, so later requests can find that only by this one's words. */
  #isInferred = false;
  #storedTokens = 0;

  constructor(
    { call, client }: { call: { core: Core; caller: AgentCaller }; client: Client },
    readonly purpose: Purpose,
    private readonly request: { outline: Outline; continues: boolean; tokens: number },
  ) {
    const [{ core, caller }, { results, trail, attemptsKey }] = [call, request.outline];
    this.#call = call;
    this.#memos = new Memos(core, caller.name);
    this.#namedRun = client.run;
    this.#seen = core.service(seenCache);
    this.#permits = new ResultPermits(this.#memos, client.run, results);
    this.#earlier = new EarlierReplies(this.#memos, trail);
    this.#retries = new Retries(core, caller, attemptsKey);
  }

  /** For a provider that reports none. The history that it keeps is charged too. */
  get estimatedTokens(): number {
    return this.request.tokens + this.#storedTokens;
  }

  async open(): Promise<News> {
    const known = await this.#readMemos([this.#retries.key, ...this.#earlier.keys, ...this.#permits.keys]);
    if (this.request.continues) this.#storedTokens = this.#earlier.peek(known)?.tokens ?? 0;
    const permits = await this.#permits.find(known);
    const tied = this.#namedRun ?? [...permits.values()].find(Boolean)?.run;
    const { run, follows } = tied === undefined ? await this.#infer(known) : { run: tied, follows: undefined };
    this.#run = run;
    for (const [{ position, call }, permit] of permits)
      this.#causes.set(position, permit?.run === run ? { decision: permit.decision } : call);
    return { run, follows, approvals: [...permits.keys()].filter(({ isOpenApproval }) => isOpenApproval) };
  }

  /** The steps for what has not been recorded yet, a page at a time. */
  async *newSteps(gate: Gate): AsyncGenerator<Draft[]> {
    const [{ messages, end }, unseenPages] = [this.request.outline, this.#unseen.values()];
    // A person may well say "yes" twice, so the last message is new even if its text is not.
    const isLatest = (position: number) =>
      this.purpose !== "storage" && (position === end || this.#causes.has(position));
    for await (const page of pagesOf(messages)) {
      const unseen = unseenPages.next().value;
      const fresh = page.filter(({ seenKey, position }) => unseen?.has(seenKey) || isLatest(position));
      yield (await Promise.all(fresh.map((message) => gate.stepsOf(this.#toRecord(message))))).flat();
    }
  }

  /** Call it once the steps have passed. A message that was refused is judged again wherever it comes back. */
  async rememberSeen(): Promise<void> {
    for (const keys of this.#unseen.filter(({ size }) => size > 0)) {
      await this.#memos.write([...keys].map((key) => [key, true]));
      for (const key of keys) this.#seen.set(key, true);
    }
  }

  /** Ties the results that will come back to the permits that they answer. */
  rememberCalls(calls: { call: CallName; decision: string }[]): Promise<void> {
    return this.#permits.remember(this.request.outline.turn, this.#run, calls);
  }

  /** Ahead of the reply, since the client can hang up and come back before the core has noticed. */
  async rememberAsked(): Promise<void> {
    await Promise.all([
      this.rememberNames(),
      this.#isInferred && this.#earlier.rememberAsked(this.#run, this.#storedTokens),
      this.#isInferred && this.#retries.begin(this.#run),
    ]);
  }

  /** Requests that name the same session or stored history then join the run's conversation. */
  rememberNames(keys?: string[]): Promise<void> {
    return this.#earlier.rememberNames(this.#run, this.#storedTokens, keys);
  }

  /** So does a request that repeats the reply. `tokens` are those of the request and the reply together. */
  async rememberReply({ names, words }: ReplyKeys, tokens: number): Promise<void> {
    await Promise.all([
      this.#earlier.rememberNames(this.#run, tokens, names),
      this.#infersRuns && this.#earlier.rememberWords(this.#run, tokens, words),
    ]);
  }

  rememberAnswered(): Promise<void> {
    return this.#retries.end(this.#run);
  }

  /** With a setback, the same request again is a retry and not a new task. */
  async rememberUnanswered(setback: Setback | undefined, admitted: boolean, wasCut: boolean): Promise<void> {
    if (!this.#infersRuns) return;
    // A request that a halt only refuses has no run to carry on.
    const wasUnderWay = admitted || wasCut || this.#retries.isRetry;
    await Promise.all([
      this.#earlier.rememberUnanswered(admitted ? this.#run : undefined, this.#storedTokens),
      this.#retries.end(this.#run, setback !== "halted" || wasUnderWay ? setback : undefined),
    ]);
  }

  get #infersRuns(): boolean {
    return this.#namedRun === undefined;
  }

  /** Learns which messages are unseen. The memos of `keys` come with those of the last page, which saves a query. */
  async #readMemos(keys: string[]): Promise<Map<string, unknown>> {
    const { messages } = this.request.outline;
    for await (const page of pagesOf(messages)) {
      const uncached = page.map(({ seenKey }) => seenKey).filter((key) => !this.#seen.get(key));
      const isLast = this.#unseen.length === messages.length - 1;
      const known = await this.#memos.read(isLast ? [...keys, ...uncached] : uncached);
      for (const key of uncached) if (known.has(key)) this.#seen.set(key, true);
      this.#unseen.push(new Set(uncached.filter((key) => !known.has(key))));
      if (isLast) return known;
    }
    return this.#memos.read(keys);
  }

  async #infer(known: Map<string, unknown>): Promise<Pick<Place, "run" | "follows">> {
    this.#isInferred = this.purpose !== "storage";
    const repeated = this.#isInferred ? await this.#retries.repeated(known) : undefined;
    const earlier = (await this.#earlier.take(known)) ?? (await relink(this.#call, this.request.outline.earlierTurns));
    const hasNoNews = this.purpose === "storage" && this.#unseen.every(({ size }) => size === 0);
    const goesOn = earlier && (earlier.unfinished || hasNoNews) ? earlier.run : undefined;
    return { run: repeated ?? goesOn ?? newId("turn"), follows: earlier?.run };
  }

  /** The ids follow from the message, so a request that is sent again records nothing twice. */
  #toRecord({ item, kind, position, seenKey }: Message): ItemToRecord {
    const cause = this.#causes.get(position);
    const place = cause && "decision" in cause ? cause.decision : `${this.request.outline.requestKey} ${position}`;
    return { id: `${kind}_${this.#memos.keyOf(place, seenKey)}`, item, cause };
  }
}
