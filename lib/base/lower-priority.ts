import type { ChildProcess } from "node:child_process";
import { setPriority } from "node:os";

/**
 * Lets the core go first when both want the processor. Call it straight after starting the child: on Linux it reaches
 * only the first thread, and those that are made later.
 */
export function lowerPriority({ pid }: ChildProcess, priority: number): void {
  try {
    if (pid !== undefined) setPriority(pid, priority);
  } catch {
    // The child has ended already, or the core itself runs lower than this. Either way the child needs no help.
  }
}
