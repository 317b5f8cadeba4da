import type { Layer } from "./layers";
import { isProblem } from "./problem";

/** A `Problem` as plain data, which can cross from a server action to the browser. */
export interface Failure {
  status: number;
  code: string;
  message: string;
  layer: Layer;
  path?: string;
}

export type Result<Value = unknown> = { value: Value; failure?: undefined } | { value?: undefined; failure: Failure };

export async function resultOf<Value>(work: () => Value | Promise<Value>): Promise<Result<Value>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (!isProblem(error)) throw error;
    const { status, code, message, layer, path } = error;
    return { failure: { status, code, message, layer, path } };
  }
}
