import type { Answer, Layer, Reason } from "./types.js";

export class ChecksixError extends Error {
  override name = "ChecksixError";
}

/** Stop. It is also the reason of the run's abort signal. */
export class HaltedError extends ChecksixError {
  override name = "HaltedError";

  constructor(
    readonly reason: Reason,
    message: string,
    readonly details: { halt?: { id: string; drill: boolean }; answer?: Answer; cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause });
  }

  /** True for a rehearsal, which ends by itself. `await run.sitOutDrill()`, then carry on. */
  get drill(): boolean {
    return this.details.halt?.drill ?? false;
  }
}

/** Checksix could not be reached, or could not record the step. That stops an agent as a halt does. */
export class UnreachableError extends HaltedError {
  override name = "UnreachableError";

  constructor(message: string, cause?: unknown) {
    super("supervisor_unreachable", message, { cause });
  }
}

/** Not this step. The run may go on with another. */
export class DeniedError extends ChecksixError {
  override name = "DeniedError";
  readonly reason: Reason | undefined;

  constructor(
    readonly answer: Answer,
    /** How its review ended, if it was held first. */
    readonly review?: "rejected" | "expired",
  ) {
    super(answer.message);
    this.reason = answer.reason;
  }
}

/** Checksix refused the request itself, for example for a revoked key or a body that is too large. */
export class RequestError extends ChecksixError {
  override name = "RequestError";

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly layer?: Layer,
    readonly path?: string,
  ) {
    super(message);
  }
}

const RETRIED_STATUSES = [408, 429];

/** Whether sending the same request again would be no use. */
export const isFinal = (error: unknown): error is RequestError =>
  error instanceof RequestError && error.status < 500 && !RETRIED_STATUSES.includes(error.status);
