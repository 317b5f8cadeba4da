const TICK_MS = 100;
/** A longer gap between ticks means that the process was not running. */
const FREEZE_MS = 500;

let tickedAtMs: number | undefined;
let frozenMs = 0;

/** The monotonic clock on which leases and patience run out. */
export function awakeMs(): number {
  const now = performance.now();
  if (tickedAtMs === undefined) return now;
  if (now - tickedAtMs > FREEZE_MS) frozenMs += now - tickedAtMs - TICK_MS;
  tickedAtMs = now;
  return now - frozenMs;
}

/** From now on the clock stands still while the process is frozen. That is safe only where a wrapper keeps the lease. */
export function discountFreezes(): void {
  if (tickedAtMs !== undefined) return;
  tickedAtMs = performance.now();
  setInterval(awakeMs, TICK_MS).unref();
}
