import { existsSync, readFileSync } from "node:fs";

const COUNTERS = "/proc/stat";
const STEAL_COLUMN = 8;

function readTicks(): { stolen: number; all: number } {
  const columns = readFileSync(COUNTERS, "utf8").split(/\s+/, STEAL_COLUMN + 1);
  const ticks = columns.slice(1).map(Number);
  return { stolen: ticks.at(-1) ?? 0, all: ticks.reduce((sum, one) => sum + one) };
}

/** A virtual machine's host can withhold the processor, which moves every figure. Only Linux tells. */
export async function reportingStolenTime<Result>(work: () => Promise<Result>): Promise<Result> {
  if (!existsSync(COUNTERS)) return work();
  const before = readTicks();
  const result = await work();
  const after = readTicks();
  const percent = (100 * (after.stolen - before.stolen)) / (after.all - before.all);
  console.log(`The machine's host withheld ${percent.toFixed(0)}% of the processor while this was measured:`);
  return result;
}
