// A model request repeats its whole conversation. This finds what is new in it, and which run that belongs to.
import { LRUCache } from "lru-cache";
import { newId } from "@/lib/common/ids";
import type { Core, Service } from "@/lib/core/core";
import type { Json } from "@/lib/rules/json";
import { toolFailed } from "@/lib/rules/tool-failure";
import type { StepFields } from "./gate";
import { Memos } from "./memos";
import type { Item, ModelRequest, ToolCall, ToolResult } from "./protocols/protocol";
import { type Cause, promptSteps, resultSteps } from "./steps";

const MAX_CACHED_SEEN = 100_000;

/** The memos of messages that have passed their checks. They never change, so no other writer can outdate them. */
const seenCache: Service<LRUCache<string, true>> = { create: () => new LRUCache({ max: MAX_CACHED_SEEN }) };

interface Link {
  run: string;
  decision: string;
}

interface Message {
  item: Exclude<Item, { kind: "model" }>;
  position: number;
  seenKey: string;
}

/** Numbers the repeats of each id, since some providers give several calls of one reply the same id. */
function repeatsOf(ids: string[]): number[] {
  const counts = new Map<string, number>();
  return ids.map((id) => counts.set(id, (counts.get(id) ?? 0) + 1).get(id) ?? 1);
}

export class Conversation {
  readonly #memos: Memos;
  readonly #seen: LRUCache<string, true>;
  readonly #messages: Message[];
  /** What follows the model's last turn. A trailing model message is a prefill, and no turn. */
  readonly #tail: Message[];
  readonly #turn: string;
  readonly #requestKey: string;
  #unseen: Message[] = [];

  constructor(
    core: Core,
    agent: string,
    private readonly request: ModelRequest,
    private readonly namedRun: string | undefined,
    private readonly readArgs: (args: Json) => Json,
  ) {
    const memos = new Memos(core, agent);
    const { items, continues } = request;
    this.#memos = memos;
    this.#seen = core.service(seenCache);
    this.#messages = items.flatMap((item, position) =>
      item.kind === "model" ? [] : [{ item, position, seenKey: memos.keyOf("seen", item.kind, item.text) }],
    );
    const end = this.#messages.at(-1)?.position ?? 0;
    const lastTurn = items.findLastIndex(({ kind }, position) => kind === "model" && position < end);
    this.#tail = this.#messages.filter(({ position }) => position > lastTurn);
    this.#turn = this.#messages.findLast(({ item }) => item.kind === "user")?.seenKey ?? "";
    this.#requestKey = memos.keyOf("request", continues, ...this.#messages.map(({ seenKey }) => seenKey));
  }

  /** The run of this request, and the steps for what has not been recorded yet. */
  async open(): Promise<{ run: string; steps: StepFields[] }> {
    const results = this.#tail.flatMap(({ item }) => (item.kind === "result" ? [item] : []));
    const repeats = repeatsOf(results.map(({ callId }) => callId));
    // The user's turn that the calls were made in, which text sent along with their results does not end.
    const tailStart = this.#tail[0]?.position ?? 0;
    const turn = this.#messages.findLast(({ item, position }) => item.kind === "user" && position < tailStart);
    const linkKeys = results.map(({ callId }, index) => this.#linkKeys(turn?.seenKey ?? "", callId, repeats[index]));
    const uncached = this.#messages.filter(({ seenKey }) => !this.#seen.get(seenKey));
    const known = await this.#memos.read([this.#requestKey, ...linkKeys.flat(), ...uncached.map((m) => m.seenKey)]);
    for (const { seenKey } of uncached) if (known.has(seenKey)) this.#seen.set(seenKey, true);
    this.#unseen = uncached.filter(({ seenKey }) => !known.has(seenKey));

    const links = linkKeys.map((keys) => keys.map((key) => known.get(key)).find(Boolean) as Link | undefined);
    const run = this.namedRun ?? links.find(Boolean)?.run ?? (await this.#retriedRun(known)) ?? newId("turn");
    const causes = new Map(
      results.map((result, index): [Item, Cause | undefined] => {
        const link = links[index];
        return [result, link?.run === run ? { decision: link.decision } : this.#callOf(result)];
      }),
    );
    // A person may well say "yes" twice, so the last message is new even if its text is not.
    const fresh = new Set([...this.#unseen, ...this.#tail.filter(({ item }) => causes.has(item)), this.#tail.at(-1)]);
    const steps = this.#messages.flatMap((message) =>
      fresh.has(message) ? this.#stepsOf(message, causes.get(message.item)) : [],
    );
    return { run, steps };
  }

  /** Call it once the steps have passed. A message that was refused is judged again wherever it comes back. */
  async rememberSeen(): Promise<void> {
    const keys = this.#unseen.map(({ seenKey }) => seenKey);
    await this.#memos.write(keys.map((key) => [key, true]));
    for (const key of keys) this.#seen.set(key, true);
  }

  /** Ties the results that will come back to the permits that they answer. */
  rememberCalls(run: string, calls: { call: ToolCall; decision: string }[]): Promise<void> {
    const repeats = repeatsOf(calls.map(({ call }) => call.id));
    return this.#memos.write(
      calls.flatMap(({ call, decision }, index) =>
        this.#linkKeys(this.#turn, call.id, repeats[index]).map((key): [string, Link] => [key, { run, decision }]),
      ),
    );
  }

  /** The request got no answer, so the same request again is a retry and not a new task. */
  async expectRetry(run: string, lifetimeMs: number): Promise<void> {
    if (this.namedRun === undefined) await this.#memos.write([[this.#requestKey, run]], lifetimeMs);
  }

  async #retriedRun(known: Map<string, unknown>): Promise<string | undefined> {
    const run = known.get(this.#requestKey);
    return typeof run === "string" && (await this.#memos.claim(this.#requestKey)) ? run : undefined;
  }

  /** The first tells apart conversations whose call ids collide. The second survives a history that was trimmed. */
  #linkKeys(turn: string, callId: string, repeat: number | undefined): string[] {
    return [turn, undefined].map((within) => this.#memos.keyOf("call", this.namedRun, within, callId, repeat));
  }

  #callOf({ callId }: ToolResult): Cause | undefined {
    const turn = this.request.items.findLast(
      (item) => item.kind === "model" && item.calls.some(({ id }) => id === callId),
    );
    const call = turn?.kind === "model" ? turn.calls.find(({ id }) => id === callId) : undefined;
    return call?.tool ? { tool: call.tool, args: this.readArgs(call.args) } : undefined;
  }

  /** The ids follow from the message, so a request that is sent again records nothing twice. */
  #stepsOf({ item, position, seenKey }: Message, cause: Cause | undefined): StepFields[] {
    const place = cause && "decision" in cause ? cause.decision : `${this.#requestKey} ${position}`;
    const id = this.#memos.keyOf(place, seenKey);
    if (item.kind === "user") return promptSteps(`user_${id}`, item.text);
    return resultSteps(`result_${id}`, cause, item.text, item.failed || toolFailed({ output: item.text }));
  }
}
