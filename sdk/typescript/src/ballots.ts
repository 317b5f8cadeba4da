import type { Transport } from "./transport.js";

/** The votes that this agent is asked for, as `checksix.ballots`. */
export class Ballots {
  constructor(protected readonly transport: Transport) {}
}
