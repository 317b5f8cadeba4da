// A file does not say what format it is in, so each message goes to the first reader that recognises it.
import { isObject, type JsonObject } from "@/lib/base/json";
import { invalid } from "@/lib/base/problem";
import { anthropic } from "@/lib/formats/conversation/anthropic";
import { flat } from "@/lib/formats/conversation/flat";
import { gemini } from "@/lib/formats/conversation/gemini";
import type { Item, MessageFormat } from "@/lib/formats/conversation/item";
import { nameIn } from "@/lib/formats/conversation/reading";
import { responses } from "@/lib/formats/conversation/responses";

/** `flat` takes every message with a role, Chat Completions among them, so it comes last. */
const FORMATS: MessageFormat[] = [responses, anthropic, gemini, flat];

const ROLE_ALIASES = new Map([
  ["human", "user"],
  ["model", "assistant"],
  ["ai", "assistant"],
]);

export function isMessage(value: unknown): value is JsonObject {
  // A conversation may have a `role` of its own.
  if (!isObject(value) || Array.isArray(value.messages)) return false;
  return "role" in value || FORMATS.some((format) => format.recognises(value));
}

export function readMessage(given: JsonObject): Item[] {
  const role = nameIn(given.role).trim().toLowerCase();
  const message = role ? { ...given, role: ROLE_ALIASES.get(role) ?? role } : given;
  const format = FORMATS.find((each) => each.recognises(message));
  if (!format) throw invalid("", "has no role or type that is known");
  return format.read(message);
}
