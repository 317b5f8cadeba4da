// RFC 8785. Every step is written this way three or four times, and libraries took several times as long over it.

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what JSON escapes
const MAY_NEED_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

const quoted = (text: string): string => (MAY_NEED_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`);

/** How to write every object that has these keys in this order. */
interface Layout {
  keys: string[];
  /** Sorted. `at` is the position in `keys`, and the texts are what stands before the value. */
  fields: { at: number; first: string; later: string }[];
}

const MAX_KEYS_KEPT = 32;
const MAX_KEY_LENGTH_KEPT = 64;
const MAX_LAYOUTS_PER_SIZE = 16;
/** By the number of keys. Most objects are laid out like one that was just seen. */
const layouts = Array.from({ length: MAX_KEYS_KEPT + 1 }, (): Layout[] => []);

function newLayout(keys: string[]): Layout {
  const sorted = keys.map((key, at) => ({ key, at })).sort((a, b) => (a.key < b.key ? -1 : 1));
  const fields = sorted.map(({ key, at }) => {
    const label = `${quoted(key)}:`;
    return { at, first: `{${label}`, later: `,${label}` };
  });
  return { keys, fields };
}

function areSame(known: string[], keys: string[]): boolean {
  for (let at = 0; at < keys.length; at++) if (known[at] !== keys[at]) return false;
  return true;
}

function layoutOf(keys: string[]): Layout {
  const kept = layouts[keys.length];
  if (!kept) return newLayout(keys);
  for (const layout of kept) if (areSame(layout.keys, keys)) return layout;
  const layout = newLayout(keys);
  if (keys.every((key) => key.length <= MAX_KEY_LENGTH_KEPT) && kept.push(layout) > MAX_LAYOUTS_PER_SIZE) kept.shift();
  return layout;
}

/** Keys sorted by UTF-16 code unit, no white space, numbers and strings as ECMAScript writes them. */
export function canonicalJson(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "number") return Number.isFinite(value) ? `${value}` : "null";
  // Digests must tell such integers apart. The ledger turns them into text first, as RFC 8785 asks.
  if (typeof value === "bigint") return `${value}`;
  if (typeof value !== "object" || value === null || value instanceof Date) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  const values = Object.values(value);
  let text = "";
  for (const { at, first, later } of layoutOf(Object.keys(value)).fields) {
    const item = values[at];
    if (item !== undefined) text += (text === "" ? first : later) + canonicalJson(item);
  }
  return text === "" ? "{}" : `${text}}`;
}
