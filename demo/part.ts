import type { Checksix } from "@checksix/sdk";

/** What the demo gives each simulated agent. */
export interface Stage {
  /** Registers an agent, with its policy, and connects one instance of it. */
  connect(name: string, options?: { policy?: object; tags?: string[] }): Promise<Checksix>;
  /** Waits, at the demo's pace. It rejects when the signal fires. */
  wait(seconds: number, signal?: AbortSignal): Promise<void>;
}

/** Sets its agents up, and returns one round of their work. The demo repeats it, and carries on after a halt. */
export type Part = (stage: Stage) => Promise<(round: number) => Promise<void>>;
