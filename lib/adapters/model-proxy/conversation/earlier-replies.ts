// A request names no conversation, but it repeats the replies that it was given. This finds the run that gave them.
import type { Memos } from "@/lib/adapters/memos";
import { type Item, isClientCall, isInput, textsOf } from "@/lib/formats/conversation/item";
import type { ModelRequest, Reply } from "@/lib/formats/providers/protocol";

/** A client may add to the history what no model said, so a few earlier replies are tried too. */
const MAX_REPLIES_TRIED = 4;
const MAX_IDS_PER_REPLY = 4;
/** Twins are conversations with the very same history. This many are kept apart. */
const MAX_TWINS = 32;
/** Shorter words, such as "Understood.", do not tell one conversation from another. */
const MIN_TELLING_CHARS = 40;

/** The run that gave a reply. */
interface Origin {
  run: string;
  /** A digest of who asked, to choose among twins. */
  asker: string;
  /** Of the request and its reply, which the provider may keep and charge for again. */
  tokens: number;
  continued?: boolean;
}

export interface Predecessor extends Pick<Origin, "run" | "tokens"> {
  /** No user has spoken since, as after a `pause_turn`, so its run goes on. */
  unfinished: boolean;
}

/** What the model said between two messages. */
interface Saying {
  /** Digests of all that came before it, and of the last message alone. */
  history: string;
  prompt: string;
  words: string;
  callIds: string[];
  ids: string[];
}

/** The key of a memo that may name the run. */
interface Lead {
  key: string;
  unfinished: boolean;
}

/** Clients trim and join a reply's parts in their own ways. */
const squeezed = (text: string): string => text.replaceAll(/\s+/g, "");

function extend(saying: Saying, { text, calls, names = [] }: Pick<Reply, "text" | "calls" | "names">): Saying {
  const callIds = saying.callIds.concat(calls.map(({ id }) => id));
  return { ...saying, words: saying.words + squeezed(text), callIds, ids: saying.ids.concat(names) };
}

const asReply = (item: Item) => ({
  text: textsOf([item], "assistant").join(""),
  calls: [item].filter(isClientCall),
  names: item.names,
});

const begun = (history: string, prompt: string): Saying => ({ history, prompt, words: "", callIds: [], ids: [] });

/** Twins are continued newest first, and each once. After that, a request is a branch of the newest. */
function choose(twins: Origin[], asker: string): Origin | undefined {
  const alike = twins.some((twin) => twin.asker === asker) ? twins.filter((twin) => twin.asker === asker) : twins;
  return alike.findLast(({ continued }) => !continued) ?? alike.at(-1);
}

export class EarlierReplies {
  /** The same for a request that is sent again. */
  readonly wording: string;
  /** The surest first. */
  readonly #leads: Lead[] = [];
  /** Where the reply will go. It has words already after a prefill or a pause. */
  readonly #next: Saying;
  readonly #asker: string;
  readonly #names: string[];
  #taken: { key: string; run: string } | undefined;

  /** `digests` has one for each item that is not the model's. */
  constructor(
    private readonly memos: Memos,
    { items, continues, systemPrompt }: ModelRequest,
    digests: Map<number, string>,
    { session, label }: { session?: string; label: string },
  ) {
    const sayings: Saying[] = [];
    let next = begun(continues ?? "", "");
    let sayingsBeforeUser = 0;
    for (const [position, item] of items.entries()) {
      if (!isInput(item)) next = extend(next, asReply(item));
      else {
        // Where two messages follow each other, the model said nothing between them: the first got no reply.
        if (position > 0) sayings.push(next);
        if (item.kind === "user") sayingsBeforeUser = sayings.length + 1;
        const prompt = digests.get(position) ?? "";
        next = begun(memos.keyOf(next.history, next.words, prompt), prompt);
      }
    }
    this.#next = next;
    this.#asker = memos.keyOf(session, label, session === undefined ? systemPrompt : undefined).slice(0, 12);
    this.wording = memos.keyOf(session, next.history, next.words);

    const lead = (keys: string[], unfinished: boolean) => this.#leads.push(...keys.map((key) => ({ key, unfinished })));
    if (items.slice(-1).some((last) => !isInput(last))) lead(this.#keysToFind(next), true);
    const spoken = sayings.map((saying, index) => ({ saying, unfinished: index + 1 >= sayingsBeforeUser }));
    const isEmpty = ({ words, callIds, ids }: Saying) => words.length + callIds.length + ids.length === 0;
    // A long row of results must not push the replies out of sight.
    const tried = [spoken.filter(({ saying }) => !isEmpty(saying)), spoken.filter(({ saying }) => isEmpty(saying))];
    for (const { saying, unfinished } of tried.flatMap((some) => some.slice(-MAX_REPLIES_TRIED).reverse()))
      lead([...this.#keysToFind(saying), this.#unansweredKey(saying)], unfinished);
    // The weakest lead: a reply that was cut a moment ago, or that the client has rewritten.
    for (const { saying, unfinished } of tried[0]?.slice(-1) ?? []) lead([this.#askedKey(saying)], unfinished);
    const stored = continues === undefined ? [] : [this.#nameKey(continues)];
    const named = session === undefined ? [] : [memos.keyOfIds("session", session)];
    this.#leads.unshift(...stored.map((key) => ({ key, unfinished: sayingsBeforeUser === 0 })));
    lead(named, false);
    this.#names = [...stored, ...named];
  }

  get keys(): string[] {
    return this.#leads.map(({ key }) => key);
  }

  /** `known` holds the memos of `keys`. */
  peek(known: Map<string, unknown>): Predecessor | undefined {
    const lead = this.#leads.find(({ key }) => known.has(key));
    const origin = lead && choose(known.get(lead.key) as Origin[], this.#asker);
    return origin && { run: origin.run, tokens: origin.tokens, unfinished: lead.unfinished };
  }

  /** As `peek`, and no other request then takes the same twin. */
  async take(known: Map<string, unknown>): Promise<Predecessor | undefined> {
    const lead = this.#leads.find(({ key }) => known.has(key));
    if (!lead || (known.get(lead.key) as Origin[]).length < 2) return this.peek(known);
    let origin: Origin | undefined;
    await this.memos.revise<Origin[]>([lead.key], (twins = []) => {
      origin = choose(twins, this.#asker);
      if (origin && !origin.continued) this.#taken = { key: lead.key, run: origin.run };
      return twins.map((twin) => (twin === origin ? { ...twin, continued: true } : twin));
    });
    return origin && { run: origin.run, tokens: origin.tokens, unfinished: lead.unfinished };
  }

  /** Ties the names that the request gives its conversation, and those that the provider gives its reply, to a run. */
  rememberNames(run: string, tokens: number, ids: string[] = []): Promise<void> {
    const given = [...ids.slice(0, 1), ...ids.slice(1).slice(-MAX_IDS_PER_REPLY)].map((id) => this.#nameKey(id));
    return this.memos.write([...this.#names, ...given].map((key) => [key, [{ run, asker: this.#asker, tokens }]]));
  }

  async rememberAsked(run: string, tokens: number): Promise<void> {
    if (this.#next.prompt !== "") await this.#add([this.#askedKey(this.#next)], { run, tokens });
  }

  /** A client may keep the reply alone, or joined to what it continued. */
  rememberReply(run: string, tokens: number, reply: Reply): Promise<void> {
    const { history, prompt } = this.#next;
    const sayings = [this.#next, begun(history, prompt)].map((saying) => extend(saying, reply));
    const keys = sayings.flatMap((saying) => [...this.#exactKeys(saying), ...this.#wordKeys(saying)]);
    return this.#add(new Set(keys), { run, tokens });
  }

  /** The client may go on without a reply, or with the part that it got. Its twin is free for its next attempt. */
  async rememberUnanswered(run: string | undefined, tokens: number): Promise<void> {
    const taken = this.#taken;
    const freed = (twin: Origin) => (twin.run === taken?.run ? { ...twin, continued: false } : twin);
    await Promise.all([
      run !== undefined && this.#next.prompt !== "" && this.#add([this.#unansweredKey(this.#next)], { run, tokens }),
      taken && this.memos.revise<Origin[]>([taken.key], (twins = []) => twins.map(freed)),
    ]);
  }

  #add(keys: Iterable<string>, origin: Pick<Origin, "run" | "tokens">): Promise<void> {
    return this.memos.revise<Origin[]>([...keys], (twins = []) =>
      [...twins.filter(({ run }) => run !== origin.run), { ...origin, asker: this.#asker }].slice(-MAX_TWINS),
    );
  }

  /** Ids tell twins apart, unless a server gives every reply the same. */
  #exactKeys({ history, words, ids }: Saying): string[] {
    return ids.slice(-1).map((id) => this.memos.keyOf("reply with id", history, words, id));
  }

  /** The first needs the whole history. The others survive one that was trimmed or reworded. */
  #wordKeys({ history, prompt, words, callIds }: Saying): string[] {
    const keys = prompt === "" ? [] : [this.memos.keyOf("reply", history, words, callIds.join("\n"))];
    if (prompt !== "" && words !== "") keys.push(this.memos.keyOf("reply to", prompt, words));
    if (words.length >= MIN_TELLING_CHARS) keys.push(this.memos.keyOf("words", words));
    return keys;
  }

  #keysToFind(saying: Saying): string[] {
    const named = saying.ids.slice(-MAX_IDS_PER_REPLY).map((id) => this.#nameKey(id));
    const worded = this.#wordKeys(saying);
    // An item that is only referred to has an id and no words.
    const looser = saying.words === "" ? [...named, ...worded] : [...worded.slice(0, 1), ...named, ...worded.slice(1)];
    return [...this.#exactKeys(saying), ...looser];
  }

  #nameKey(id: string): string {
    return this.memos.keyOfIds("named", id);
  }

  #askedKey({ history }: Saying): string {
    return this.memos.keyOf("asked", history);
  }

  #unansweredKey({ history }: Saying): string {
    return this.memos.keyOf("unanswered", history);
  }
}
