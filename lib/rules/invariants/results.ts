// What a tool's result amounts to, whatever its `ok` says.
import { isObject, type Json } from "../json";
import { anyOf, pattern } from "./text";

/** An error announces itself at the start. Further in, the word is more likely data. */
const OPENING_LENGTH = 160;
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

const FAILURE = anyOf(
  "\\w{0,30}(?:error|exception)|traceback|fatal|fail(?:ed|ure)|unsuccessful|denied|declined|rejected|refused|forbidden|unauthori[sz]ed",
  "timed out|timeout|unavailable|unreachable|unable to|could(?: not|n't)|cannot|can't|invalid|insufficient|exceeded|went wrong|aborted",
  "not (?:found|allowed|permitted|enough|available|completed|applied|processed|saved)|too many requests|bad (?:gateway|request)|try again|(?:HTTP|status) [45]\\d\\d|E(?:CONN[A-Z]{1,9}|ACCES|NOENT|TIMEDOUT)",
);
const NO_FAILURE = pattern(String.raw`\b(?:success(?:ful|fully)?|(?:no|0|without) (?:errors?|failures?|failed))\b`);
const FAILED_STATUS = /^(?:error|fail(?:ed|ure)?|denied|declined|rejected|timeout|[45]\d\d)$/i;

export function readsAsFailure(output: Json | undefined): boolean {
  const result = parsed(output ?? null);
  if (isObject(result)) {
    const { error, errors, isError, ok, success, status } = result;
    const listed = Array.isArray(errors) && errors.length > 0;
    return (
      Boolean(error) ||
      listed ||
      isError === true ||
      ok === false ||
      success === false ||
      (typeof status !== "object" && FAILED_STATUS.test(String(status)))
    );
  }
  if (typeof result !== "string" || /^\s{0,9}[[{]/.test(result)) return false;
  const [opening = ""] = result.slice(0, OPENING_LENGTH).trimStart().split("\n");
  return FAILURE.test(opening) && !NO_FAILURE.test(opening);
}

const NOTHING_FOUND = pattern(
  String.raw`^\W{0,9}(?:null|none|nothing found|(?:no|0|zero) (?:\w{1,20} ){0,2}(?:results?|match(?:es)?|records?|rows|data|found)|(?:\w{1,20} ){0,3}not[\s_]found)\b`,
);

function isEmpty(value: Json | undefined): boolean {
  if (typeof value === "string")
    return value.length < OPENING_LENGTH && (value.trim() === "" || NOTHING_FOUND.test(value));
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
