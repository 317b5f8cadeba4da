// An index of the turns from before a secret was lost, made from their words in the ledger. Those words are masked as
// the policy then said. A mask keeps a text's length, so the index also has the masks that texts of each length bear.
import { MEMO_LIFETIME_MS, Memos } from "@/lib/adapters/memos";
import type { Run } from "@/lib/base/db/types";
import { isObject } from "@/lib/base/json";
import type { Core, Service } from "@/lib/features/core";
import { decodeStep } from "@/lib/features/runs/step-entry";
import { whereKind } from "@/lib/ledger/kinds";
import { storedAs } from "@/lib/rules/run/stored-step";
import { type Span, spanOf } from "@/lib/rules/text/spans";
import { digestOfWords } from "./relink.worker";

const RUNS_PER_PAGE = 100;
const MAX_MASKS_PER_LENGTH = 16;
const MAX_SPANS_PER_MASK = 256;

/** The turns with the same words, and the one of them that has spent most, so that none escapes its budget. */
export interface Twins {
  count: number;
  run: string;
  spentTokens: number;
}

export interface StoredRun {
  /** Of its `Twins`. */
  keys: string[];
  /** Its words were not kept, or the index had no room for their mask. */
  isUntraceable: boolean;
}

interface Index {
  /** By then, all of its conversations would have been forgotten anyway. */
  until: number;
  hasUntraceable: boolean;
}

const indexes: Service<Map<string, Promise<Index>>> = { create: () => new Map() };

export const maskOf = (stored: string): Span[] => Array.from(stored.matchAll(/\*+/g), spanOf);

/** A run's last message from its user and last words from its model. Undefined if they were not kept. */
export async function wordsOf(core: Core, runId: number) {
  const words = { prompt: "", reply: "" };
  const where = { runId, stage: { in: ["observe", "orient", "respond"] }, ...whereKind("step") };
  for (const { seq } of await core.db.entry.findMany({ where, select: { seq: true }, orderBy: { seq: "asc" } })) {
    const { leaf, content } = decodeStep(await core.db.entry.findUniqueOrThrow({ where: { seq } }));
    if (!content || storedAs(content.step) === "none") return undefined;
    const { content: text, source, usage } = content.step;
    if (typeof text !== "string") continue;
    if (isObject(source) && source.channel === "user") words.prompt = text;
    else if (leaf.stage !== "observe" && usage) words.reply = text;
  }
  return words;
}

export class StoredTurns {
  readonly #memos: Memos;

  constructor(
    private readonly core: Core,
    private readonly agent: string,
  ) {
    this.#memos = new Memos(core, agent);
  }

  /** It is built when the agent first needs it. Await it before any other method. */
  index(): Promise<Index> {
    const known = this.core.service(indexes);
    const index = known.get(this.agent) ?? this.#build();
    known.set(this.agent, index);
    index.catch(() => known.delete(this.agent));
    return index;
  }

  /** From digests. A turn that a halt cut has no reply, or only a part of one, so its prompt alone is a key too. */
  keyOf(prompt: string, reply?: string): string {
    return this.#memos.keyOf("stored turn", prompt, reply);
  }

  twins(keys: string[]): Promise<Map<string, Twins>> {
    return this.#memos.read(keys);
  }

  /** Those of the named runs that are from before the loss. */
  async runs(names: string[]): Promise<(StoredRun & { run: string })[]> {
    const known = await this.#memos.read<StoredRun>(names.map((name) => this.#runKey(name)));
    return names.flatMap((run) => {
      const stored = known.get(this.#runKey(run));
      return stored ? [{ run, ...stored }] : [];
    });
  }

  async masksFor(length: number): Promise<Span[][]> {
    return (await this.#memos.get<Span[][]>(this.#masksKey(length))) ?? [];
  }

  #runKey(name: string): string {
    return this.#memos.keyOf("stored run", name);
  }

  #masksKey(length: number): string {
    return this.#memos.keyOf("stored masks", length);
  }

  async #build(): Promise<Index> {
    const [{ core, agent }, key] = [this, this.#memos.keyOf("stored turns")];
    const built = await this.#memos.get<Index>(key);
    if (built) return built;
    const index = { until: 0, hasUntraceable: false };
    const turns = { agent, name: { startsWith: "turn_" }, lastAt: { gt: core.now() - MEMO_LIFETIME_MS } };
    for (let after: number | undefined = 0; after !== undefined; ) {
      const where = { ...turns, id: { gt: after } };
      const page: Run[] = await core.db.run.findMany({ where, orderBy: { id: "asc" }, take: RUNS_PER_PAGE });
      const runs = page.filter(({ id }) => !core.knowsDigestAt(id));
      const added = await Promise.all(runs.map(async (run) => [this.#runKey(run.name), await this.#add(run)] as const));
      await this.#memos.write(added.map(([runKey, stored]) => [runKey, stored]));
      index.hasUntraceable ||= added.some(([, { isUntraceable }]) => isUntraceable);
      index.until = Math.max(index.until, ...runs.map(({ lastAt }) => lastAt + MEMO_LIFETIME_MS));
      after = runs.at(-1)?.id;
    }
    await this.#memos.write([[key, index]]);
    return index;
  }

  async #add(run: Run): Promise<StoredRun> {
    const words = await wordsOf(this.core, run.id);
    if (!words) return { keys: [], isUntraceable: true };
    const prompt = digestOfWords(words.prompt);
    const keys = [this.keyOf(prompt, digestOfWords(words.reply)), this.keyOf(prompt)];
    const account = (await this.core.db.conversation.findUnique({ where: { id: run.conversationId ?? 0 } })) ?? run;
    const own = { run: run.name, spentTokens: account.spentTokens };
    const [hasMask] = await Promise.all([
      this.#addMask(words.prompt),
      this.#addMask(words.reply),
      this.#memos.revise<Twins>(keys, (twins) => ({
        ...(twins && twins.spentTokens > own.spentTokens ? twins : own),
        count: (twins?.count ?? 0) + 1,
      })),
    ]);
    return { keys, isUntraceable: !hasMask };
  }

  /** False if there is no room for it. */
  async #addMask(stored: string): Promise<boolean> {
    const mask = maskOf(stored);
    let hasRoom = mask.length <= MAX_SPANS_PER_MASK;
    if (mask.length === 0 || !hasRoom) return hasRoom;
    await this.#memos.revise<Span[][]>([this.#masksKey(stored.length)], (masks = []) => {
      const others = masks.filter((other) => JSON.stringify(other) !== JSON.stringify(mask));
      hasRoom = others.length < MAX_MASKS_PER_LENGTH;
      return hasRoom ? [...others, mask] : masks;
    });
    return hasRoom;
  }
}
