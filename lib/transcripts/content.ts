// The content of a message, in any provider's form. Transcripts and the proxies read it alike.
import { isObject, type Json, type JsonObject } from "@/lib/rules/json";

export const typeOf = ({ type }: JsonObject): string => (typeof type === "string" ? type : "");

/** Text as it is, or the text of a list of parts. Images and other media are left out. */
export function textIn(content: Json | undefined): string {
  if (Array.isArray(content)) return content.map(textIn).filter(Boolean).join("\n");
  if (!isObject(content)) return String(content ?? "");
  const { text, refusal, source, resource } = content;
  if (typeOf(content) === "" && text === undefined) return JSON.stringify(content);
  if (content.type === "resource_link")
    return textIn([content.name ?? "", content.title ?? "", content.uri ?? "", content.description ?? ""]);
  const document = isObject(source) ? (source.type === "text" ? source.data : source.content) : undefined;
  return textIn(text ?? refusal ?? document ?? (isObject(resource) ? resource.text : content.content));
}
