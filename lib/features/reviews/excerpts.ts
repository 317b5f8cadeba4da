import { type JsonObject, textOf } from "@/lib/base/json";
import { BODY_FIELDS } from "@/lib/features/runs/step-view";
import type { Finding } from "@/lib/rules/checks/check";
import { valueAt } from "@/lib/rules/judging/exceptions";

export interface Excerpt {
  path: string;
  text: string;
  /** Where `text` starts in the whole value, and how long that is. */
  from: number;
  length: number;
  /** Counted from the start of `text`. */
  spans: { start: number; end: number }[];
}

/** A step's body, and any other value that a finding marks. A long one is cut around its first mark. */
export function excerptsOf(step: JsonObject, findings: Finding[], maxLength: number): Excerpt[] {
  const markedPaths = findings.flatMap(({ path, span }) => (span && path) || []);
  return [...new Set([...markedPaths, ...BODY_FIELDS])].flatMap((path) => {
    const value = valueAt(step, path);
    if (value === undefined) return [];
    const whole = textOf(value);
    const spans = findings.flatMap((finding) => (finding.path === path && finding.span) || []);
    const from = Math.max(0, Math.min((spans[0]?.start ?? 0) - Math.floor(maxLength / 4), whole.length - maxLength));
    const shifted = spans.map(({ start, end }) => ({ start: start - from, end: end - from }));
    return [{ path, text: whole.slice(from, from + maxLength), from, length: whole.length, spans: shifted }];
  });
}
