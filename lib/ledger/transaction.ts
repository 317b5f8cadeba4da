import { type Head, notifyOtherCores, writeHead } from "@/lib/base/db/head";
import { insertRows } from "@/lib/base/db/rows";
import type { Db, Entry, Finding } from "@/lib/base/db/types";
import { canonicalJson } from "@/lib/base/json";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { sealContent } from "./content";
import type { Keys } from "./keyring";
import type { EntryKind } from "./kinds";
import { type Assigned, columnsOf, type Exact, LEAF_VERSION, type Leaf, type NewEntry } from "./leaf";
import { type Batch, type Cache, Slots, type View, type Views } from "./memory";
import type { Frontier } from "./merkle";

export interface Attachments {
  /** A text is canonical JSON already. */
  content?: object | string;
  bodyDigest?: string;
  /** JSON. */
  notes?: string;
}

/** What an operation is given while it holds the ledger's head. */
export class Tx {
  /** The leaves appended so far, in order. */
  readonly appended: Leaf[] = [];
  readonly kinds = new Set<EntryKind>();
  readonly #rows: Entry[] = [];
  readonly #batches = new Slots<Batch<unknown>>();

  constructor(
    readonly db: Db,
    /** The time of every entry in this transaction. */
    readonly now: number,
    readonly keyFor: Keys["keyFor"],
    private readonly frontier: Frontier,
    private readonly caches: Slots<Cache<unknown>>,
    private readonly views: Views,
  ) {}

  get nextSeq(): number {
    return this.frontier.size + 1;
  }

  append<const Given extends NewEntry>(entry: Exact<Given>, { content, bodyDigest, notes }: Attachments = {}) {
    const sealed = content === undefined ? undefined : sealContent(content);
    const leaf: Assigned & Given = {
      v: LEAF_VERSION,
      seq: this.nextSeq,
      at: this.now,
      contentDigest: sealed?.digest,
      ...entry,
    };
    const text = canonicalJson(leaf);
    this.#rows.push({
      leaf: text,
      hashes: this.frontier.append(text),
      bodyDigest: bodyDigest ?? null,
      notes: notes ?? null,
      salt: sealed?.salt ?? null,
      content: sealed?.text ?? null,
      ...columnsOf(leaf),
    });
    this.appended.push(leaf);
    this.kinds.add(leaf.kind);
    return leaf;
  }

  /** Finds entries of this transaction too, which are not in the database until it ends. */
  async readEntry(seq: number): Promise<Entry | null> {
    const pending = this.#rows[seq - (this.#rows[0]?.seq ?? this.nextSeq)];
    return pending ?? this.db.entry.findUnique({ where: { seq } });
  }

  view<Value>(view: View<Value>): Promise<Value> {
    for (const kind of this.kinds)
      if (view.changedBy(kind)) return this.views.readUncommitted(view, this.db, this.kinds);
    return this.views.readAlone(view, this.db);
  }

  cache<Value>(cache: Cache<Value>): Value {
    return this.caches.obtain<Value>(cache);
  }

  batch<Value>(batch: Batch<Value>): Value {
    return this.#batches.obtain<Value>(batch);
  }

  /** Writes the entries and batches so far, so that this transaction's own queries find them. It commits nothing. */
  async writeGathered(): Promise<void> {
    for (const [batch, value] of [...this.#batches]) await batch.flush(this.db, value);
    this.#batches.clear();
    const rows = this.#rows.splice(0);
    await insertRows(this.db, "Entry", rows);
    await insertRows(this.db, "Finding", this.appended.slice(this.appended.length - rows.length).flatMap(findingRows));
  }

  /** For the writer alone. Returns the new head, if anything was appended. */
  async flush(): Promise<Head | undefined> {
    await this.writeGathered();
    if (this.appended.length === 0) return undefined;
    const head = { size: this.frontier.size, root: this.frontier.root() };
    await writeHead(this.db, head);
    // Steps can wait for the other cores' next poll. A halt cannot.
    if (this.kinds.size > 1 || !this.kinds.has("step")) await notifyOtherCores(this.db);
    return head;
  }
}

function findingRows({ seq, at, agent = "", runId, findings = [] }: Leaf): Finding[] {
  return findings.map(({ action, wouldHave, ...finding }, position) => ({
    seq,
    position,
    at,
    agent,
    runId: runId ?? null,
    check: nameOfFinding(finding),
    action,
    wouldHave: wouldHave ?? null,
  }));
}
