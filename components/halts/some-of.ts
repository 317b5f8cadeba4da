import { formatCount } from "@/components/ui/format";

const MAX_NAMED = 3;

/** "a, b, c and 4 more". */
export function someOf(names: string[], total = names.length): string {
  const shown = names.slice(0, MAX_NAMED);
  return shown.join(", ") + (total > shown.length ? ` and ${formatCount(total - shown.length)} more` : "");
}
