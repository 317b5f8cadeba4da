import { z } from "zod";

export const DEFAULT_LEASE_MS = 10_000;
/** More than one heartbeat, which comes every two seconds. */
const MIN_LEASE_MS = 2500;
const MAX_LEASE_MS = 3_600_000;

export const haltSettings = {
  policy: { leaseMs: z.int().min(MIN_LEASE_MS).max(MAX_LEASE_MS).optional() },
  tool: { interruptible: z.boolean().optional() },
};
