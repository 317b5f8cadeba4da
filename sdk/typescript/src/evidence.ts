import type { Layer, StepBody } from "./types.js";

/** What a run knows without being told, added to its steps so that the invariants can be judged. */
export class Evidence {
  /** Called once for each step, before it is first sent. */
  complete(step: StepBody): StepBody {
    return step;
  }
}

/** How a tool's exception is reported. */
export function failureOf(error: unknown): { layer: Layer; message: string } {
  return { layer: "tool", message: error instanceof Error ? error.message : String(error) };
}
