import { expect } from "vitest";

/** For what a job brings about. */
export const soon = <Value>(read: () => Value) => expect.poll(read, { timeout: 10_000, interval: 25 });
