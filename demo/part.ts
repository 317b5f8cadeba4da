import type { Checksix } from "@checksix/sdk";

/** What the demo gives each simulated agent. */
export interface Stage {
  /** Registers an agent, with its policy, and connects one instance of it. */
  connect(name: string, options?: { policy?: object; tags?: string[] }): Promise<Checksix>;
  /** Calls the API as the demo's admin. */
  asAdmin<Answer>(method: string, path: string, body?: unknown): Promise<Answer>;
  /** Waits, at the demo's pace. It rejects when the signal fires. */
  wait(ms: number, signal?: AbortSignal): Promise<void>;
}

/** Sets its agents up, and returns one round of their work. The demo repeats it, and carries on after a halt. */
export type Part = (stage: Stage) => Promise<(round: number) => Promise<void>>;
