import { writeSync } from "node:fs";
import { printable } from "@/lib/base/printable";

/** It does without `process.stderr`, which would make a pipe that the program shares non-blocking. */
export function say(message: string): void {
  try {
    writeSync(2, `checksix: ${printable(message)}\n`);
  } catch {
    // A log that is closed must not keep a halt from working.
  }
}
