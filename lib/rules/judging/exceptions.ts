// Narrow holes in a check, which a reviewer drafts from a false alarm.

import { type Json, type JsonObject, ownField, textOf } from "@/lib/base/json";
import type { Finding } from "../checks/check";
import { MAX_EXCEPTED_TEXT_LENGTH, type PolicyException } from "../policy/review-settings";
import type { Locus } from "../text/passage";

/** A key in quotes, as JSON writes it, or a plain one. */
const PATH_PART = /"(?:[^"\\\p{Cc}]|\\["\\bfnrt]|\\u[\da-f]{4})*"|[^.[\]"]+/gu;

/** The value at a finding's path, such as `claims[0].text` or `output.headers["set-cookie"]`. */
export const valueAt = (step: JsonObject, path: string): Json | undefined =>
  (path.match(PATH_PART) ?? [])
    .map((part): string => (part.startsWith('"') ? JSON.parse(part) : part))
    .reduce(ownField, step);

export function spannedText(step: JsonObject, { path, span }: Locus): string | undefined {
  if (path === undefined || span === undefined) return undefined;
  return textOf(valueAt(step, path)).slice(span.start, span.end) || undefined;
}

/** Enough to tell it from any exception's text. */
export const MAX_QUOTE_LENGTH = MAX_EXCEPTED_TEXT_LENGTH + 1;

/** The text at each place that a scan points to, since the step's own is out of reach under the lock. */
export type Quotes = Map<string, string | undefined>;

const keyOf = ({ path, span }: Locus): string => `${span?.start} ${span?.end} ${path}`;

export const quoteAt = (quotes: Quotes, locus: Locus): string | undefined => quotes.get(keyOf(locus));

export function quotesIn(step: JsonObject, scanned: object, quotes: Quotes = new Map()): Quotes {
  const locus: Locus = scanned;
  if (locus.span) return quotes.set(keyOf(locus), spannedText(step, locus)?.slice(0, MAX_QUOTE_LENGTH));
  for (const part of Object.values(scanned instanceof Map ? [...scanned.values()] : scanned))
    if (typeof part === "object" && part !== null) quotesIn(step, part, quotes);
  return quotes;
}

const asText = (value: Json | undefined): string | undefined => (typeof value === "string" ? value : undefined);

/** The exception that matches this finding and as little else as it can. */
export function narrowestException(
  step: JsonObject,
  finding: Finding,
  tool: string | undefined,
  text = spannedText(step, finding),
): PolicyException {
  return {
    check: finding.check,
    code: finding.code,
    stage: step.stage as PolicyException["stage"],
    tool,
    peer: finding.peer ?? asText(valueAt(step, "source.peer")),
    channel: asText(valueAt(step, "source.channel")),
    text,
  };
}

const MATCHED_FIELDS = ["check", "code", "stage", "tool", "peer", "channel", "text"] as const;

export const exceptionCovers = (exception: PolicyException, narrowest: PolicyException): boolean =>
  MATCHED_FIELDS.every((field) => exception[field] === undefined || exception[field] === narrowest[field]);
