// The content of a message, in any provider's form. Transcripts and the proxies read it alike.
import { isObject, type Json, type JsonObject, writeJson } from "@/lib/base/json";

export const typeOf = ({ type }: JsonObject): string => (typeof type === "string" ? type : "");

/** Pictures, sound and files, and a model's reasoning. */
const UNREAD_KIND = /^(?:(?:\w+_)?(?:image|audio|video|file|screenshot|thinking)(?:_url)?|base64)$/;
const UNREAD_FIELDS = new Set([
  "type",
  "cache_control",
  "media_type",
  "mimeType",
  "_meta",
  "tool_use_id",
  "signature",
  "encrypted_content",
  "encrypted_index",
]);
const ENCODED = /^(?:data:[^,\s]*,)?[\w+/=-]{256}/;

const isEncoded = (field: string, value: Json | undefined): boolean =>
  field === "blob" || (field.endsWith("data") && typeof value === "string" && ENCODED.test(value));

/** Every value within a part, whatever its kind: a kind that is new must not carry text past the checks. */
function valuesIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(valuesIn);
  if (!isObject(value)) return typeof value === "boolean" ? [] : [String(value ?? "")];
  const type = typeOf(value);
  if (type.endsWith("text") && typeof value.text === "string") return [value.text];
  if (UNREAD_KIND.test(type)) return [textIn(value.text ?? value.content)];
  return Object.entries(value).flatMap(([field, inner]) => {
    if (UNREAD_FIELDS.has(field) || (type !== "text" && isEncoded(field, inner))) return [];
    return field === "content" ? textIn(inner) : valuesIn(inner);
  });
}

/** Text as it is, or the text of a list of parts. Images and other media are left out. */
export function textIn(content: Json | undefined): string {
  if (Array.isArray(content)) return content.map(textIn).filter(Boolean).join("\n");
  if (!isObject(content)) return String(content ?? "");
  if (typeOf(content) === "" && content.text === undefined) return writeJson(content);
  return valuesIn(content).filter(Boolean).join("\n");
}
