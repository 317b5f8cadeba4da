import type { Json } from "@/lib/base/json";

function keysWritten(json: string): number {
  let keys = 0;
  for (let at = 0, quoted = false; at < json.length; at++) {
    const character = json[at];
    if (character === "\\") at++;
    else if (character === '"') quoted = !quoted;
    else if (character === ":" && !quoted) keys++;
  }
  return keys;
}

/** A client that copies `__proto__` gains fields that nobody read, so it does not count. */
function keysRead(root: Json): number {
  let keys = 0;
  for (const waiting: (Json | undefined)[] = [root]; waiting.length > 0; ) {
    const value = waiting.pop();
    if (typeof value !== "object" || value === null) continue;
    if (!Array.isArray(value)) keys += Object.keys(value).length - Number(Object.hasOwn(value, "__proto__"));
    for (const item of Object.values(value)) waiting.push(item);
  }
  return keys;
}

/** Whether a text says more than the value read from it. Of a repeated key, some parsers keep the first and some the last. */
export const hidesKeys = (text: string, value: Json): boolean => keysRead(value) !== keysWritten(text);
