import { setImmediate as nextTurn } from "node:timers/promises";

let waiting: Promise<void> | undefined;

/**
 * Holds work until the sockets that are ready have all been read, and then lets it go together. From there on each
 * stage runs for all of it before the next begins, while that stage's code is still in the processor's cache.
 */
export function inCompany(): Promise<void> {
  waiting ??= nextTurn().then(() => {
    waiting = undefined;
  });
  return waiting;
}
