// RFC 8785. Every step is written this way three or four times, and libraries took twice as long over it.

/** Up to here, sorting by insertion is quicker than calling `sort`. */
const FEW_KEYS = 32;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what JSON escapes
const MAY_NEED_ESCAPE = /["\\\0-\x1f\ud800-\udfff]/;

const quoted = (text: string): string => (MAY_NEED_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`);

function sortedKeys(fields: Record<string, unknown>): string[] {
  const keys = Object.keys(fields).filter((key) => fields[key] !== undefined);
  if (keys.length > FEW_KEYS) return keys.sort();
  for (let next = 1; next < keys.length; next++) {
    const key = keys[next] as string;
    let at = next;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

/** Keys sorted by UTF-16 code unit, no white space, numbers and strings as ECMAScript writes them. */
export function canonicalJson(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value === "number") return Number.isFinite(value) ? `${value}` : "null";
  if (typeof value !== "object" || value === null || value instanceof Date) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  const fields = value as Record<string, unknown>;
  let text = "";
  for (const key of sortedKeys(fields)) text += `${text && ","}${quoted(key)}:${canonicalJson(fields[key])}`;
  return `{${text}}`;
}
