// A request names no conversation, but it repeats the replies that it was given. These are the keys by which a reply is
// remembered, and by which a later request finds it.
import type { MemoKeys } from "@/lib/adapters/memo-keys";
import { type Packed, pack, unpack } from "@/lib/base/pool/packed";
import { type Item, isClientCall, isInput, textsOf } from "@/lib/formats/conversation/item";
import type { ModelRequest, Reply } from "@/lib/formats/providers/protocol";

/** A client may add to the history what no model said, so a few earlier replies are tried too. */
const MAX_REPLIES_TRIED = 4;
const MAX_IDS_PER_REPLY = 4;
/** Shorter words, such as "Understood.", do not tell one conversation from another. */
export const MIN_TELLING_CHARS = 40;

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
export interface Lead {
  key: string;
  /** No user has spoken since, as after a `pause_turn`, so its run goes on. */
  unfinished: boolean;
  isByIdAlone: boolean;
}

/** How a request is found among the earlier ones, and the keys that it leaves for later ones. */
export interface Trail {
  /** The same for a request that is sent again. */
  wording: string;
  /** The surest first. */
  leads: Lead[];
  /** A digest of who asks, to choose among twins. */
  asker: string;
  /** Of the names that the request gives its conversation. */
  names: string[];
  /** Left out if it holds no message. */
  asked?: string;
  unanswered?: string;
  /** Where the reply will go. It has words already after a prefill or a pause. */
  next: Packed<Saying>;
}

export interface ReplyKeys {
  /** Of the provider's names for it. */
  names: string[];
  words: string[];
  /** By which its words count as checked when they come back. */
  seen: string[];
}

type Said = Pick<Reply, "text" | "calls" | "names">;

/** Clients trim and join a reply's parts in their own ways. */
export const squeezed = (text: string): string => text.replaceAll(/\s+/g, "");

function extend(saying: Saying, { text, calls, names = [] }: Said): Saying {
  saying.words += squeezed(text);
  for (const { id } of calls) saying.callIds.push(id);
  for (const name of names) saying.ids.push(name);
  return saying;
}

const saidIn = (item: Item): Said => ({
  text: textsOf([item], "assistant").join(""),
  calls: [item].filter(isClientCall),
  names: item.names,
});

const begun = (history: string, prompt: string): Saying => ({ history, prompt, words: "", callIds: [], ids: [] });

export const seenWordsKey = (keys: MemoKeys, words: string): string => keys.keyOf("seen", "assistant", words);
export const nameKey = (keys: MemoKeys, id: string): string => keys.keyOfIds("named", id);
const askedKey = (keys: MemoKeys, { history }: Saying): string => keys.keyOf("asked", history);
const unansweredKey = (keys: MemoKeys, { history }: Saying): string => keys.keyOf("unanswered", history);

/** Ids tell twins apart, unless a server gives every reply the same. */
const exactKeys = (keys: MemoKeys, { history, words, ids }: Saying): string[] =>
  ids.slice(-1).map((id) => keys.keyOf("reply with id", history, words, id));

/** The first needs the whole history. The others survive one that was trimmed or reworded. */
function wordKeys(keys: MemoKeys, { history, prompt, words, callIds }: Saying): string[] {
  const made = prompt === "" ? [] : [keys.keyOf("reply", history, words, callIds.join("\n"))];
  if (prompt !== "" && words !== "") made.push(keys.keyOf("reply to", prompt, words));
  if (words.length >= MIN_TELLING_CHARS) made.push(keys.keyOf("words", words));
  return made;
}

const idKeys = (keys: MemoKeys, { ids }: Saying): string[] =>
  ids.slice(-MAX_IDS_PER_REPLY).map((id) => nameKey(keys, id));

function keysToFind(keys: MemoKeys, saying: Saying): string[] {
  const named = idKeys(keys, saying);
  const worded = wordKeys(keys, saying);
  // An item that is only referred to has an id and no words.
  const looser = saying.words === "" ? [...named, ...worded] : [...worded.slice(0, 1), ...named, ...worded.slice(1)];
  return [...exactKeys(keys, saying), ...looser];
}

/** `digests` has one for each item that is not the model's. */
export function trailOf(
  keys: MemoKeys,
  { items, continues, systemPrompt }: ModelRequest,
  digests: Map<number, string>,
  { session, label }: { session?: string; label: string },
): Trail {
  const sayings: Saying[] = [];
  let next = begun(continues ?? "", "");
  let sayingsBeforeUser = 0;
  for (const [position, item] of items.entries()) {
    if (!isInput(item)) extend(next, saidIn(item));
    else {
      // Where two messages follow each other, the model said nothing between them: the first got no reply.
      if (position > 0) sayings.push(next);
      if (item.kind === "user") sayingsBeforeUser = sayings.length + 1;
      const prompt = digests.get(position) ?? "";
      next = begun(keys.keyOf(next.history, next.words, prompt), prompt);
    }
  }

  const leads: Lead[] = [];
  const lead = (made: string[], unfinished: boolean, ofIds: string[] = []) =>
    leads.push(...made.map((key) => ({ key, unfinished, isByIdAlone: ofIds.includes(key) })));
  const stored = continues === undefined ? [] : [nameKey(keys, continues)];
  lead(stored, sayingsBeforeUser === 0);
  if (items.slice(-1).some((last) => !isInput(last))) lead(keysToFind(keys, next), true, idKeys(keys, next));
  const spoken = sayings.map((saying, index) => ({ saying, unfinished: index + 1 >= sayingsBeforeUser }));
  const isEmpty = ({ words, callIds, ids }: Saying) => words.length + callIds.length + ids.length === 0;
  // A long row of results must not push the replies out of sight.
  const tried = [spoken.filter(({ saying }) => !isEmpty(saying)), spoken.filter(({ saying }) => isEmpty(saying))];
  for (const { saying, unfinished } of tried.flatMap((some) => some.slice(-MAX_REPLIES_TRIED).reverse()))
    lead([...keysToFind(keys, saying), unansweredKey(keys, saying)], unfinished, idKeys(keys, saying));
  // The weakest lead: a reply that was cut a moment ago, or that the client has rewritten.
  for (const { saying, unfinished } of tried[0]?.slice(-1) ?? []) lead([askedKey(keys, saying)], unfinished);
  const named = session === undefined ? [] : [keys.keyOfIds("session", session)];
  lead(named, false);

  return {
    wording: keys.keyOf(session, next.history, next.words),
    leads,
    asker: keys.keyOf(session, label, session === undefined ? systemPrompt : undefined).slice(0, 12),
    names: [...stored, ...named],
    ...(next.prompt !== "" && { asked: askedKey(keys, next), unanswered: unansweredKey(keys, next) }),
    next: pack(next),
  };
}

/** A client may keep the reply alone, or joined to what it continued. */
export function keysOfReply(keys: MemoKeys, packed: Trail["next"], reply: Said): ReplyKeys {
  const [next, ids = []] = [unpack(packed), reply.names];
  const joined = { ...next, callIds: [...next.callIds], ids: [...next.ids] };
  const sayings = [joined, begun(next.history, next.prompt)].map((saying) => extend(saying, reply));
  return {
    names: [...ids.slice(0, 1), ...ids.slice(1).slice(-MAX_IDS_PER_REPLY)].map((id) => nameKey(keys, id)),
    words: [...new Set(sayings.flatMap((saying) => [...exactKeys(keys, saying), ...wordKeys(keys, saying)]))],
    seen: [...new Set(sayings.map(({ words }) => words))].filter(Boolean).map((words) => seenWordsKey(keys, words)),
  };
}
