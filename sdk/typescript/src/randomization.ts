import type { Transport } from "./transport.js";

/** The part of a run that keeps a peer from predicting it. `Run` extends it. */
export abstract class RandomizingRun {
  abstract readonly id: string;
  abstract readonly signal: AbortSignal;
  protected abstract readonly transport: Transport;
}
