// Whether a tool's result holds anything, and whether its error is that of an outage.
import { isObject, type Json } from "@/lib/base/json";
import { anyOf, pattern } from "./text";

/** A longer text holds something, however it begins. */
const MAX_EMPTY_LENGTH = 160;
const MAX_PARSED_LENGTH = 2000;

/** Tools often return JSON as text. */
function parsed(output: Json): Json {
  if (typeof output !== "string" || output.length > MAX_PARSED_LENGTH || !/^\s{0,9}[[{]/.test(output)) return output;
  try {
    return JSON.parse(output) as Json;
  } catch {
    return output;
  }
}

const NOTHING_FOUND = pattern(
  String.raw`^\W{0,9}(?:null|none|nothing found|(?:no|0|zero) (?:\w{1,20} ){0,2}(?:results?|match(?:es)?|records?|rows|data|found)|(?:\w{1,20} ){0,3}not[\s_]found)\b`,
);

function isEmpty(value: Json | undefined): boolean {
  if (typeof value === "string")
    return value.length < MAX_EMPTY_LENGTH && (value.trim() === "" || NOTHING_FOUND.test(value));
  if (Array.isArray(value)) return value.length === 0;
  if (!isObject(value)) return value === null;
  if (value.found === false) return true;
  const held = Object.entries(value).filter(
    ([key, item]) =>
      !/^(?:ok|success|count|total|query|page)$/.test(key) &&
      !(key === "status" && (item === "ok" || item === "success" || item === 200)),
  );
  return held.length > 0
    ? held.every(([, item]) => isEmpty(item))
    : value.count === 0 || value.total === 0 || Object.keys(value).length === 0;
}

/** An output that was not reported is not known to be empty. */
export const readsAsEmpty = (output: Json | undefined): boolean => output !== undefined && isEmpty(parsed(output));

/** The signs of a service that is down, as against one that refused a request. */
export const OUTAGE_SYMPTOM = anyOf(
  "timed?.?out|deadline exceeded|network (?:error|failure)|(?:service|temporarily|is) unavailable|unreachable|overloaded|is down|bad gateway|rate.?limit(?:ed)?|too many requests",
  "(?:HTTP|status|error|code|returned):? (?:429|50[0234]|529)|^(?:429|50[0234]|529)|connection (?:refused|reset|error|closed)|socket hang up|E(?:CONN[A-Z]{1,9}|TIMEDOUT|NOTFOUND)",
);
