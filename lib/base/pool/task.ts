import { move, transferableSymbol, valueSymbol } from "piscina";
import { isProblem, Problem } from "../problem";
import { bytesIn } from "./bytes";

/** Fewer bytes are cheaper to copy than to hand over. */
const MIN_TRANSFERRED_BYTES = 64 * 1024;

type Refusal = Pick<Problem, "status" | "code" | "message" | "layer" | "path" | "retryAfterSeconds">;

/** A thrown error would lose its fields between threads. */
export type Reply<Output> = { output: Output } | { refusal: Refusal };

/** A pure function from plain data to plain data, which any thread can run. A Buffer arrives as a `Uint8Array`. */
export interface Task<Input, Output> {
  /** What a worker calls. */
  (input: Input): unknown;
  file: string;
  work(input: Input): Output;
}

function largeBuffersIn(value: unknown): ArrayBuffer[] {
  const large = [...bytesIn(value)].filter(({ length }) => length >= MIN_TRANSFERRED_BYTES);
  return [...new Set(large.map(({ buffer }) => buffer))].filter((buffer) => buffer instanceof ArrayBuffer);
}

/**
 * Make it the default export of `FILE.worker.ts`. Copying a tree of objects between threads costs as much as parsing
 * it, so whatever is large goes in and out as bytes or as flat text.
 */
export function defineTask<Input, Output>(file: string, work: (input: Input) => Output): Task<Input, Output> {
  function inWorker(input: Input) {
    try {
      const reply: Reply<Output> = { output: work(input) };
      return move({ [transferableSymbol]: largeBuffersIn(reply), [valueSymbol]: reply });
    } catch (error) {
      return refusalOf(error);
    }
  }
  return Object.assign(inWorker, { file, work });
}

/** Throws whatever is not a `Problem`. */
export function refusalOf(error: unknown): Reply<never> {
  if (!isProblem(error)) throw error;
  const { status, code, message, layer, path, retryAfterSeconds } = error;
  return { refusal: { status, code, message, layer, path, retryAfterSeconds } };
}

export function outputOf<Output>(reply: Reply<Output>): Output {
  if ("output" in reply) return reply.output;
  const { status, code, message, ...options } = reply.refusal;
  throw new Problem(status, code, message, options);
}
