// A file does not say what format it is in, so each message goes to the first reader that recognises it.

import { isObject, type JsonObject } from "@/lib/base/json";
import { invalid } from "@/lib/base/problem";
import { anthropic } from "./anthropic";
import { bedrock } from "./bedrock";
import { flat } from "./flat";
import { gemini } from "./gemini";
import { genAi } from "./gen-ai";
import type { Dialect, Item, MessageFormat } from "./item";
import { langChain } from "./langchain";
import { nameIn } from "./reading";
import { responses } from "./responses";
import { shareGpt } from "./sharegpt";

/** `flat` takes every message with a role, Chat Completions among them, so it comes last. */
const FORMATS: MessageFormat[] = [responses, anthropic, gemini, bedrock, genAi, flat];
const DIALECTS: Dialect[] = [shareGpt, langChain];

const ROLE_ALIASES = new Map([
  ["human", "user"],
  ["model", "assistant"],
  ["ai", "assistant"],
]);

export function isMessage(value: unknown): value is JsonObject {
  // A conversation may have a `role` of its own.
  if (!isObject(value) || Array.isArray(value.messages)) return false;
  return "role" in value || [...FORMATS, ...DIALECTS].some((format) => format.recognises(value));
}

/** With the usual names for its role, model and usage. */
export const translated = (message: JsonObject): JsonObject =>
  DIALECTS.find((each) => each.recognises(message))?.translate(message) ?? message;

export function readMessage(given: JsonObject): Item[] {
  const role = nameIn(given.role).trim().toLowerCase();
  const message = role ? { ...given, role: ROLE_ALIASES.get(role) ?? role } : given;
  const format = FORMATS.find((each) => each.recognises(message));
  if (!format) throw invalid("", "has no role or type that is known");
  return format.read(message);
}
