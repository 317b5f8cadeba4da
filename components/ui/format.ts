import { formatCount, plural } from "@/lib/base/words";
import { actorName } from "@/lib/ledger/leaf";

// One locale, so that the server and the browser write the same text.
const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 6 });

export { formatCount, plural };
export const formatCompact = (count: number): string => compact.format(count);
export const formatMicroUsd = (microUsd: number): string => dollars.format(microUsd / 1e6);
export const formatShare = (share: number, digits = 0): string => `${(100 * share).toFixed(digits)}%`;

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`;
}

const MAX_NAMED = 3;

/** "a, b, c and 4 more". */
export function someOf(names: string[], total = names.length): string {
  const shown = names.slice(0, MAX_NAMED);
  return shown.join(", ") + (total > shown.length ? ` and ${formatCount(total - shown.length)} more` : "");
}

/** A ledger entry's actor. The parts of Checksix itself have names that mean nothing to a reader. */
export const formatActor = (actor: string): string => (actor.startsWith("system:") ? "Checksix" : actorName(actor));
