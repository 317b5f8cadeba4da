import type { Passage, Sensitive } from "../text/passage";
import type { Objection } from "./check";

const MAX_FINDINGS_PER_KIND = 10;

/** One objection for each distinct value, with a bound for each kind, so that many emails cannot hide a card. */
export function objectionsTo(
  passages: Passage[],
  foundIn: (passage: Passage) => Sensitive[],
  objectionTo: (kind: string) => Objection,
): Objection[] {
  const objections: Objection[] = [];
  let reported: Map<string, Set<string>> | undefined;
  for (const passage of passages) {
    for (const found of foundIn(passage)) {
      reported ??= new Map();
      const values = reported.get(found.kind) ?? new Set();
      const value = passage.text.slice(found.start, found.end);
      if (values.size >= MAX_FINDINGS_PER_KIND || values.has(value)) continue;
      reported.set(found.kind, values.add(value));
      objections.push({ code: found.kind, ...passage.locate(found), ...objectionTo(found.kind) });
    }
  }
  return objections;
}
