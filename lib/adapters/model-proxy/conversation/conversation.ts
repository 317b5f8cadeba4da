// A model request repeats its whole conversation. This finds what is new in it, and which run that belongs to.
import { LRUCache } from "lru-cache";
import type { Draft } from "@/lib/adapters/drafts";
import type { Gate, Place } from "@/lib/adapters/gate";
import type { ItemToRecord } from "@/lib/adapters/item-steps.worker";
import { Memos } from "@/lib/adapters/memos";
import { stepOfRun } from "@/lib/adapters/store";
import { newId } from "@/lib/base/ids";
import { pagesOf } from "@/lib/base/pool/packed";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { type Author, Authors, type RunName } from "./authors";
import type { Writings } from "./authorship";
import type { Client } from "./client";
import { EarlierReplies } from "./earlier-replies";
import { type Assignment, type Delegation, Handoffs } from "./handoffs";
import type { Message, Outline, Result } from "./outline";
import { relink, resentAcrossLoss } from "./relink";
import { type CallName, type Link, ResultPermits } from "./result-permits";
import { Retries, type Setback } from "./retries";
import type { ReplyKeys } from "./sayings";
import { type SdkBeside, sdkBeside } from "./sdk-beside";

const MAX_CACHED_SEEN = 100_000;

/** The memos of messages that have passed their checks. They never change, so no other writer can outdate them. */
const seenCache: Service<LRUCache<string, true>> = { create: () => new LRUCache({ max: MAX_CACHED_SEEN }) };

/** `storage` only adds to a conversation that the provider keeps, and asks no model. */
export type Purpose = "reply" | "embeddings" | "storage";

type Turn = Pick<Place, "run" | "follows">;

/** The run of a request, and the client's answers to calls that await its approval. */
export type News = Pick<Place, "run" | "follows" | "parentId"> & { approvals: Result[]; sdk: SdkBeside | undefined };

export class Conversation {
  readonly #call: { core: Core; caller: AgentCaller };
  readonly #memos: Memos;
  readonly #seen: LRUCache<string, true>;
  readonly #permits: ResultPermits;
  readonly #earlier: EarlierReplies;
  readonly #retries: Retries;
  readonly #authors: Authors;
  readonly #handoffs: Handoffs;
  readonly #client: Client;
  /** These are known once it is open. */
  #run = "";
  #assignment: Assignment = { closes: new Map() };
  /** Absent beside an adapter, which reports what the agent reads. */
  #delegation: Delegation | undefined;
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
    const [{ core, caller }, { results, trail, traces, attemptsKey }] = [call, request.outline];
    this.#call = call;
    this.#memos = new Memos(core, caller.name);
    this.#client = client;
    this.#authors = new Authors(this.#memos, traces);
    this.#handoffs = new Handoffs(call, this.#authors, client.parentToken);
    this.#seen = core.service(seenCache);
    this.#permits = new ResultPermits(this.#memos, client.run, results);
    this.#earlier = new EarlierReplies(this.#memos, trail);
    this.#retries = new Retries(core, caller, this.#memos, attemptsKey);
  }

  /** For a provider that reports none. The history that it keeps is charged too. */
  get estimatedTokens(): number {
    return this.request.tokens + this.#storedTokens;
  }

  async open(): Promise<News> {
    const [{ core, caller }, client] = [this.#call, this.#client];
    const [known, sdk] = await Promise.all([
      this.#readMemos([this.#retries.key, ...this.#earlier.keys, ...this.#permits.keys, ...this.#authors.keys]),
      sdkBeside(core.db, caller.name, client),
    ]);
    if (this.request.continues) this.#storedTokens = this.#earlier.peek(known)?.tokens ?? 0;
    const found = [...(await this.#permits.find(known))];
    const linked = found.flatMap(([{ position }, link]) => (link ? position : []));
    const delegation = await this.#handoffs.read(known, linked);
    this.#assignment = delegation;
    if (sdk?.supervises) this.#unseen.length = 0;
    else this.#delegation = delegation;
    const permits = found.filter(([{ position, isOpenApproval }, link]) =>
      this.#delegation ? !this.#delegation.disowned.has(position) : link || isOpenApproval,
    );
    const { run, follows } = await this.#place(known, permits.find(([, link]) => link)?.[1]);
    this.#run = run;
    this.#memos.follow(run);
    for (const [position, decision] of this.#delegation?.unreported ?? []) this.#causes.set(position, { decision });
    for (const [{ position, call }, link] of permits) {
      // An SDK that took the permit over has reported the act. What the model is told of it is still checked.
      const isReported =
        sdk && link && (await stepOfRun(core.db, caller.name, link.run, link.decision))?.holder === null;
      this.#causes.set(position, isReported ? undefined : link?.run === run ? { decision: link.decision } : call);
    }
    const approvals = permits.map(([result]) => result).filter(({ isOpenApproval }) => isOpenApproval);
    return { run, follows, parentId: this.#assignment.parentId, approvals, sdk };
  }

  /** The steps for what has not been recorded yet, a page at a time. */
  async *newSteps(gate: Gate): AsyncGenerator<Draft[]> {
    const [{ messages, end }, unseenPages, delegation] = [
      this.request.outline,
      this.#unseen.values(),
      this.#delegation,
    ];
    // A person may well say "yes" twice, so the last message is new even if its text is not.
    const isLatest = (position: number) =>
      this.purpose !== "storage" &&
      (this.#causes.has(position) || (delegation && (position === end || delegation.isNews(position))));
    if (delegation?.handoff) yield [delegation.handoff];
    for await (const page of pagesOf(messages)) {
      const unseen = unseenPages.next().value;
      const fresh = page.filter(
        ({ seenKey, position }) => (unseen?.has(seenKey) || isLatest(position)) && !delegation?.ownWords.has(position),
      );
      await Promise.all(
        page.flatMap(({ position, item }) => {
          const handoff = this.#assignment.closes.get(position);
          return handoff ? this.#handoffs.close(gate, handoff, item) : [];
        }),
      );
      yield (await Promise.all(fresh.map((message) => this.#stepsOf(gate, message)))).flat();
    }
  }

  /** Call it once the steps have passed. A message that was refused is judged again wherever it comes back. */
  async rememberSeen(): Promise<void> {
    for (const keys of this.#unseen.filter(({ size }) => size > 0)) {
      await this.#memos.write([...keys].map((key) => [key, true]));
      for (const key of keys) this.#seen.set(key, true);
    }
  }

  /** Ties the results that will come back to the permits that they answer, whichever agent they come to. */
  async rememberCalls(
    calls: { call: CallName; written: Writings["calls"][number]; decision: string }[],
  ): Promise<void> {
    await Promise.all([
      this.#permits.remember(this.request.outline.turn, this.#run, calls),
      ...calls.map(({ written, decision }) => this.#authors.rememberCall(this.#authorOf(decision), written)),
    ]);
  }

  /** The call of `reply` whose permit an adapter asks for may still hand the task to an agent that has none. */
  rememberAdaptersCall(reply: string, tool: string, written: Writings["calls"][number]): Promise<void> {
    return this.#authors.rememberCall({ ...this.#authorOf(reply), adaptersTool: tool }, written);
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
  async rememberReply({ keys, writings }: { keys: ReplyKeys; writings: Writings }, step: string, tokens: number) {
    await Promise.all([
      this.#earlier.rememberNames(this.#run, tokens, keys.names),
      this.#infersRuns && this.#earlier.rememberWords(this.#run, tokens, keys.words),
      this.#memos.write(keys.seen.map((key) => [key, true])),
      this.#authors.rememberWords(this.#authorOf(step), writings),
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
    return this.#client.run === undefined;
  }

  /** Learns which messages are unseen. The memos of `keys` come with those of the last page, which saves a query. */
  async #readMemos(keys: string[]): Promise<Map<string, unknown>> {
    const { messages } = this.request.outline;
    for await (const page of pagesOf(messages)) {
      const keysOf = ({ seenKey, wholeSeenKey }: Message) => [seenKey].concat(wholeSeenKey ?? []);
      const uncached = page.filter((message) => !keysOf(message).some((key) => this.#seen.get(key)));
      const isLast = this.#unseen.length === messages.length - 1;
      const known = await this.#memos.read([...(isLast ? keys : []), ...uncached.flatMap(keysOf)]);
      for (const key of uncached.flatMap(keysOf)) if (known.has(key)) this.#seen.set(key, true);
      const unseen = uncached.filter((message) => !keysOf(message).some((key) => known.has(key)));
      this.#unseen.push(new Set(unseen.map(({ seenKey }) => seenKey)));
      if (isLast) return known;
    }
    return this.#memos.read(keys);
  }

  /** `link` ties one of the request's results to its permit. */
  async #place(known: Map<string, unknown>, link: Link | undefined): Promise<Turn> {
    if (this.#client.run !== undefined) return { run: this.#client.run };
    if (!link) return this.#infer(known);
    const other = link.isByIdAlone ? await relink(this.#call, this.request.outline.earlierTurns, link.run) : undefined;
    return other ? { run: other.unfinished ? other.run : newId("turn"), follows: other.run } : { run: link.run };
  }

  async #infer(known: Map<string, unknown>): Promise<Turn> {
    const { own, task } = this.#delegation ?? {};
    if (own?.goesOn) return { run: own.run };
    if (task) return { run: this.#runIn(task), follows: own?.run };
    this.#isInferred = this.purpose !== "storage";
    const { earlierTurns } = this.request.outline;
    const repeated = this.#isInferred
      ? ((await this.#retries.repeated(known)) ?? (await resentAcrossLoss(this.#call, earlierTurns)))
      : undefined;
    const taken = await this.#earlier.take(known);
    const isSure = repeated !== undefined || (taken && !taken.isByIdAlone);
    const earlier = isSure ? taken : ((await relink(this.#call, earlierTurns, taken?.run)) ?? taken);
    const hasNoNews = this.purpose === "storage" && this.#unseen.every(({ size }) => size === 0);
    const goesOn = earlier && (earlier.unfinished || hasNoNews) ? earlier.run : undefined;
    return { run: repeated ?? goesOn ?? newId("turn"), follows: earlier?.run ?? own?.run };
  }

  /** An agent has one run in a task, however often the task comes back to it. */
  #runIn({ agent, run }: RunName): string {
    return agent === this.#call.caller.name ? run : `turn_${this.#memos.keyOfIds("task", agent, run)}`;
  }

  #authorOf(step: string): Author {
    const own = { agent: this.#call.caller.name, run: this.#run };
    return { ...own, step, task: this.#assignment.task ?? own };
  }

  /** The ids follow from the message, so a request that is sent again records nothing twice. */
  async #stepsOf(gate: Gate, { item, kind, position, seenKey }: Message): Promise<Draft[]> {
    const [cause, peers] = [this.#causes.get(position), this.#delegation?.sources.get(position)];
    const source = peers ?? (kind === "assistant" ? ({ kind: "EXTERNAL", channel: kind } as const) : undefined);
    const place = cause && "decision" in cause ? cause.decision : `${this.request.outline.requestKey} ${position}`;
    const id = `${kind}_${this.#memos.keyOf(place, seenKey)}`;
    const steps = await gate.stepsOf({ id: peers && !cause ? `${id}_${peers.origin}` : id, item, cause });
    return source ? steps.map((step) => ({ ...step, source })) : steps;
  }
}
