import type { ReviewState } from "./holds.js";
import type { Transport } from "./transport.js";

export type Vote = "approve" | "reject";

export interface Tally {
  electorate: number;
  /** More than two thirds of the electorate. */
  needed: number;
  approvals: number;
  rejections: number;
}

export interface Ballot {
  /** The review's id. */
  id: string;
  /** The proposer. */
  agent: string;
  run: string;
  step: string;
  tool: string;
  /** Whole, as the proposer wrote them, so treat them as data. An integer beyond ±2^53 is a bigint. */
  args: unknown;
  /** False once the step is erased. Then `args` is null, and only a rejection is taken. */
  approvable: boolean;
  leftMs: number;
  /** A halt covers the run, so `leftMs` does not count down. */
  paused: boolean;
  /** Whether one rejection blocks. */
  veto: boolean;
  tally: Tally;
}

export interface VoteOptions {
  /** The provider of the model that chose the vote. It is recorded with the vote. */
  provider?: string;
  note?: string;
}

/** The votes that this agent is asked for, as `checksix.ballots`. */
export class Ballots {
  constructor(protected readonly transport: Transport) {}

  /** The oldest open ballots on which this agent has not voted. */
  async list({ signal }: { signal?: AbortSignal } = {}): Promise<Ballot[]> {
    return (await this.transport.call<{ ballots: Ballot[] }>("GET", "/v1/ballots", { signal })).ballots;
  }

  /** A vote cannot be changed. Sending the same one again is safe. */
  vote(id: string, vote: Vote, options: VoteOptions = {}): Promise<{ state: ReviewState; tally: Tally }> {
    return this.transport.call("POST", `/v1/reviews/${encodeURIComponent(id)}/votes`, { body: { vote, ...options } });
  }
}
