// Kills a program whose wrapper has died. Each line on stdin is the program's latest traits, and the pipe closes
// however the wrapper ends.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Family, SWEEP_MS, type Traits } from "./family";
import { processTable } from "./process-table";

const GIVE_UP_AFTER_MS = 60_000;

// Whoever ends every `node` or `checksix` by name must not end the keeper with them.
process.title = "run-keeper";
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});

let traits: Traits | undefined;
for await (const line of createInterface(process.stdin)) {
  try {
    traits = JSON.parse(line);
  } catch {
    // The wrapper died in the middle of this line.
  }
}
const table = processTable();
if (traits && table) {
  const family = new Family(table, traits);
  const deadline = performance.now() + GIVE_UP_AFTER_MS;
  do {
    family.kill();
    await sleep(SWEEP_MS);
  } while (!(await family.isGone()) && performance.now() < deadline);
}
