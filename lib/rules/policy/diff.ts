import { structuredPatch } from "diff";
import type { DiffLine } from "../answers";
import { formatPolicy } from "./text";

const CONTEXT_LINES = 3;
/** Past this, the search for a short diff would take seconds, so the whole text shows as replaced. */
const MAX_EDIT_LENGTH = 2000;

const comparable = (document: object): string =>
  Object.keys(document).length === 0 ? "" : formatPolicy(document, "yaml", { sorted: true });

const linesOf = (kind: DiffLine["kind"], text: string): DiffLine[] =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => ({ kind, text: line }));

/** What changed, as lines of YAML. The order of fields is no change. */
export function diffPolicies(before: object, after: object): DiffLine[] {
  const [from, to] = [comparable(before), comparable(after)];
  const patch = structuredPatch("", "", from, to, "", "", { context: CONTEXT_LINES, maxEditLength: MAX_EDIT_LENGTH });
  if (!patch) return [...linesOf("removed", from), ...linesOf("added", to)];
  return patch.hunks.flatMap(({ lines, oldStart }): DiffLine[] => [
    ...(oldStart > 1 ? [{ kind: "gap" as const, text: "…" }] : []),
    ...lines.map(
      (line): DiffLine => ({
        kind: line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "same",
        text: line.slice(1),
      }),
    ),
  ]);
}

export const DIFF_SIGNS: Record<DiffLine["kind"], string> = { added: "+", removed: "-", same: " ", gap: " " };
