import type { Layer } from "./layers";

interface ProblemOptions {
  layer?: Layer;
  /** The field at fault, such as `estimate.usd`. */
  path?: string;
  retryAfterSeconds?: number;
  /** The name that was not found. */
  missing?: string;
  cause?: unknown;
}

/** A failure that we expect and can explain: a stable code, the layer at fault, and what to do. */
export class Problem extends Error {
  override readonly name = "Problem";
  readonly layer: Layer;
  readonly path: string | undefined;
  readonly retryAfterSeconds: number | undefined;
  readonly missing: string | undefined;

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    options: ProblemOptions = {},
  ) {
    super(message, { cause: options.cause });
    this.layer = options.layer ?? (status < 500 ? "agent" : "gateway");
    this.path = options.path;
    this.retryAfterSeconds = options.retryAfterSeconds;
    this.missing = options.missing;
  }
}

/** By name, since the dashboard's bundle has its own copy of the class. */
export const isProblem = (error: unknown): error is Problem => error instanceof Error && error.name === "Problem";

export const invalid = (path: string, message: string): Problem =>
  new Problem(400, "invalid_request", path ? `${path}: ${message}` : message, { path });

export const notFound = (what: string, name: string): Problem =>
  new Problem(404, `unknown_${what}`, `There is no ${what} ${JSON.stringify(name)}.`, { missing: name });

export const conflict = (code: string, message: string, path?: string): Problem =>
  new Problem(409, code, message, { path });

/** Something that keeps a command from starting, which the person at the terminal can put right. */
export const setupProblem = (code: string, message: string, cause?: unknown): Problem =>
  new Problem(400, code, message, { cause });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system or driver error. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
