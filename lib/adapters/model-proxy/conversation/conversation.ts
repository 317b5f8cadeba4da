// A model request repeats its whole conversation. This finds what is new in it, and which run that belongs to.
import { estimateTokens } from "@checksix/sdk";
import { LRUCache } from "lru-cache";
import type { Place } from "@/lib/adapters/gate";
import { Memos } from "@/lib/adapters/memos";
import { newId } from "@/lib/base/ids";
import { type Json, textOf, writeJson } from "@/lib/base/json";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import {
  type Input,
  type Item,
  isClientCall,
  isInput,
  type ToolCall,
  type ToolResult,
} from "@/lib/formats/conversation/item";
import { type Cause, decisionOn, resultSteps, type StepFields, wordSteps } from "@/lib/formats/conversation/steps";
import type { ModelRequest, Reply } from "@/lib/formats/providers/protocol";
import type { Client } from "./client";
import { EarlierReplies } from "./earlier-replies";
import type { Approval } from "./mcp-approvals";
import { relink } from "./relink";
import { ResultPermits, type Results } from "./result-permits";
import { Retries, type Setback } from "./retries";

const MAX_CACHED_SEEN = 100_000;

/** The memos of messages that have passed their checks. They never change, so no other writer can outdate them. */
const seenCache: Service<LRUCache<string, true>> = { create: () => new LRUCache({ max: MAX_CACHED_SEEN }) };

interface Message {
  item: Input;
  position: number;
  seenKey: string;
}

/** `storage` only adds to a conversation that the provider keeps, and asks no model. */
export type Purpose = "reply" | "embeddings" | "storage";

/** The run of a request, the steps for what has not been recorded yet, and the client's approvals. */
export type News = Pick<Place, "run" | "follows"> & { steps: StepFields[]; approvals: Approval[] };

export class Conversation {
  readonly #memos: Memos;
  readonly #seen: LRUCache<string, true>;
  readonly #messages: Message[];
  /** What follows the model's last turn. A trailing model message is a prefill, and no turn. */
  readonly #tail: Message[];
  readonly #turn: string;
  readonly #requestKey: string;
  readonly #permits: ResultPermits;
  readonly #earlier: EarlierReplies;
  readonly #retries: Retries;
  readonly #call: { core: Core; caller: AgentCaller };
  readonly #namedRun: string | undefined;
  /** Known once it is open. */
  #run = "";
  #unseen: Message[] = [];
  /** No header and no call names its run, so later requests can find that only by this one's words. */
  #isInferred = false;
  #storedTokens = 0;

  constructor(
    { call, client }: { call: { core: Core; caller: AgentCaller }; client: Client },
    readonly purpose: Purpose,
    readonly request: ModelRequest,
    private readonly body: Json,
  ) {
    const { core, caller } = call;
    const memos = new Memos(core, caller.name);
    const { items, continues } = request;
    this.#memos = memos;
    this.#call = call;
    this.#namedRun = client.run;
    this.#seen = core.service(seenCache);
    this.#messages = items.flatMap((item, position) => {
      if (!isInput(item)) return [];
      const seenKey = memos.keyOf("seen", item.kind, item.kind === "user" ? item.text : textOf(item.output));
      return [{ item, position, seenKey }];
    });
    const end = this.#messages.at(-1)?.position ?? 0;
    const lastTurn = items.findLastIndex((item, position) => !isInput(item) && position < end);
    this.#tail = this.#messages.filter(({ position }) => position > lastTurn);
    this.#turn = this.#messages.findLast(({ item }) => item.kind === "user")?.seenKey ?? "";
    this.#requestKey = memos.keyOf("request", continues, ...this.#messages.map(({ seenKey }) => seenKey));
    this.#permits = new ResultPermits(memos, client.run, this.#resultsOfTurn());
    const digests = new Map(this.#messages.map(({ position, seenKey }) => [position, seenKey]));
    this.#earlier = new EarlierReplies(memos, request, digests, this.#infersRuns ? client : { label: client.label });
    const wording = items.length > 0 ? this.#earlier.wording : writeJson(body);
    this.#retries = new Retries(core, caller, memos.keyOf("attempts", wording));
  }

  /** For a provider that reports none. The history that it keeps is charged too. */
  estimateTokens(): number {
    return estimateTokens(this.body) + this.#storedTokens;
  }

  async open(): Promise<News> {
    const uncached = this.#messages.filter(({ seenKey }) => !this.#seen.get(seenKey));
    const known = await this.#memos.read([
      this.#retries.key,
      ...this.#earlier.keys,
      ...this.#permits.keys,
      ...uncached.map(({ seenKey }) => seenKey),
    ]);
    if (this.request.continues !== undefined) this.#storedTokens = this.#earlier.peek(known)?.tokens ?? 0;
    for (const { seenKey } of uncached) if (known.has(seenKey)) this.#seen.set(seenKey, true);
    this.#unseen = uncached.filter(({ seenKey }) => !known.has(seenKey));

    const permits = await this.#permits.find(known);
    const tied = this.#namedRun ?? [...permits.values()].find(Boolean)?.run;
    const { run, follows } = tied === undefined ? await this.#infer(known) : { run: tied, follows: undefined };
    this.#run = run;
    const causes = new Map(
      [...permits].map(([result, permit]): [Item, Cause | undefined] => [
        result,
        permit?.run === run ? { decision: permit.decision } : this.#callOf(result),
      ]),
    );
    // A person may well say "yes" twice, so the last message is new even if its text is not.
    const latest = [...this.#messages.filter(({ item }) => causes.has(item)), this.#tail.at(-1)];
    const fresh = new Set([...this.#unseen, ...(this.purpose === "storage" ? [] : latest)]);
    const steps = this.#messages.flatMap((message) =>
      fresh.has(message) ? this.#stepsOf(message, causes.get(message.item)) : [],
    );
    // An approval has the provider run its call, unless the history shows that it has.
    const ran = new Set(
      this.request.items.flatMap((item) => (item.kind === "call" && item.byProvider ? [item.id] : [])),
    );
    const answers = [...permits.keys()].filter(({ isApproval, callId }) => isApproval && !ran.has(callId));
    return { run, follows, steps, approvals: answers.map((answer) => ({ answer, call: this.#callOf(answer) })) };
  }

  /** Call it once the steps have passed. A message that was refused is judged again wherever it comes back. */
  async rememberSeen(): Promise<void> {
    const keys = this.#unseen.map(({ seenKey }) => seenKey);
    await this.#memos.write(keys.map((key) => [key, true]));
    for (const key of keys) this.#seen.set(key, true);
  }

  /** Ties the results that will come back to the permits that they answer. */
  rememberCalls(calls: { call: ToolCall; decision: string }[]): Promise<void> {
    return this.#permits.remember(this.#turn, this.#run, calls);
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
  rememberNames(ids?: string[]): Promise<void> {
    return this.#earlier.rememberNames(this.#run, this.#storedTokens, ids);
  }

  /** So does a request that repeats the reply. `tokens` are those of the request and the reply together. */
  async rememberReply(reply: Reply, tokens: number): Promise<void> {
    await Promise.all([
      this.#earlier.rememberNames(this.#run, tokens, reply.names),
      this.#infersRuns && this.#earlier.rememberReply(this.#run, tokens, reply),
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

  async #infer(known: Map<string, unknown>): Promise<Pick<Place, "run" | "follows">> {
    this.#isInferred = this.purpose !== "storage";
    const repeated = this.#isInferred ? await this.#retries.repeated(known) : undefined;
    const earlier = (await this.#earlier.take(known)) ?? (await relink(this.#call, this.request.items));
    const hasNoNews = this.purpose === "storage" && this.#unseen.length === 0;
    const goesOn = earlier && (earlier.unfinished || hasNoNews) ? earlier.run : undefined;
    return { run: repeated ?? goesOn ?? newId("turn"), follows: earlier?.run };
  }

  #resultsOfTurn(): Results {
    const resultsIn = (messages: Message[]) => messages.flatMap(({ item }) => (item.kind === "result" ? [item] : []));
    // The user's turn that the calls were made in, which text sent along with their results does not end.
    const tailStart = this.#tail[0]?.position ?? 0;
    const at = this.#messages.findLastIndex(({ item, position }) => item.kind === "user" && position < tailStart);
    const turn = this.#messages[at]?.seenKey ?? "";
    return { turn, all: resultsIn(this.#messages.slice(at + 1)), latest: resultsIn(this.#tail).length };
  }

  #callOf({ callId }: ToolResult): Approval["call"] {
    const call = this.request.items.filter(isClientCall).findLast(({ id }) => id === callId);
    return call?.tool ? decisionOn(call) : undefined;
  }

  /** The ids follow from the message, so a request that is sent again records nothing twice. */
  #stepsOf({ item, position, seenKey }: Message, cause: Cause | undefined): StepFields[] {
    const place = cause && "decision" in cause ? cause.decision : `${this.#requestKey} ${position}`;
    const id = this.#memos.keyOf(place, seenKey);
    if (item.kind !== "result") return wordSteps(`user_${id}`, item);
    return resultSteps(`${item.running ? "running" : "result"}_${id}`, item, cause);
  }
}
