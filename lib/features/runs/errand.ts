import type { Core } from "@/lib/features/core";

/** Work that a write needs, and that must not be done under the lock. The write leaves, and comes back after it. */
export type Errand = (core: Core) => Promise<unknown>;

export const isErrand = (value: unknown): value is Errand => typeof value === "function";
