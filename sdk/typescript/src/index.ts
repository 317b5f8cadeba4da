export * from "./ballots.js";
export * from "./client.js";
export { ChecksixError, DeniedError, HaltedError, RequestError, UnreachableError } from "./errors.js";
export * from "./estimate.js";
export * from "./identity.js";
export * from "./randomization.js";
export * from "./run.js";
export * from "./supervise.js";
export type * from "./types.js";
