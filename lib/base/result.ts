import type { Failure } from "./answer-fields";
import { isProblem } from "./problem";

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
