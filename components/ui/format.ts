import { formatCount, formatDuration, plural, someOf } from "@/lib/base/words";
import { actorName } from "@/lib/ledger/leaf";

// One locale, so that the server and the browser write the same text.
const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", maximumFractionDigits: 6 });

export { formatCount, formatDuration, plural, someOf };
export const formatCompact = (count: number): string => compact.format(count);
export const formatMicroUsd = (microUsd: number): string => dollars.format(microUsd / 1e6);
export const formatShare = (share: number, digits = 0): string => `${(100 * share).toFixed(digits)}%`;

/** A ledger entry's actor. The parts of Checksix itself have names that mean nothing to a reader. */
export const formatActor = (actor: string): string => (actor.startsWith("system:") ? "Checksix" : actorName(actor));
