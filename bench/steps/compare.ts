import { createScratchStore, TEST_POSTGRES } from "@/lib/testing/databases";
import { findPostgres, startPostgres } from "@/scripts/testing/postgres";
import { median, runLoad, type Target } from "./load";
import { reportingStolenTime } from "./stolen-time";
import { startChecksix, startEcho, startOpa } from "./targets";

const ROUNDS = 5;
/** Long enough for a JIT compiler to finish. */
export const WARM_UP_MS = 10_000;

/** Takes the targets in turn, round after round, so that a change in the machine's mood reaches them all alike. */
export async function interleave(targets: Target[]) {
  const results = targets.map((target) => ({ target, rates: [] as number[], medians: [] as number[], answered: 0 }));
  for (const result of results)
    result.answered += (await runLoad(result.target, { connections: 64, durationMs: WARM_UP_MS })).latenciesMs.length;
  for (let round = 0; round < ROUNDS; round++) {
    for (const result of results) {
      const many = await runLoad(result.target, { connections: 64, durationMs: 2000 });
      const one = await runLoad(result.target, { connections: 1, durationMs: 700 });
      result.rates.push(many.perSecond);
      result.medians.push(median(one.latenciesMs));
      result.answered += many.latenciesMs.length + one.latenciesMs.length;
    }
  }
  return results.map(({ target, rates, medians, answered }) => ({
    name: target.name,
    perSecond: median(rates),
    medianMs: median(medians),
    answered,
  }));
}

export async function compareWithPeers(): Promise<void> {
  const programs = findPostgres();
  const postgres = programs ? await startPostgres(programs, { sync: true }) : undefined;
  process.env[TEST_POSTGRES] = postgres?.url ?? "";
  const stores = [await createScratchStore(), ...(postgres ? [await createScratchStore("postgresql")] : [])];
  const cores = await Promise.all(
    stores.map((store) => startChecksix(`Checksix on ${store.databaseUrl ? "PostgreSQL" : "SQLite"}`, store)),
  );
  const opa = await startOpa();
  const targets = [...cores, ...(opa ? [opa] : []), await startEcho()];
  try {
    const results = await reportingStolenTime(() => interleave(targets));
    const peer = results.find(({ name }) => name === opa?.name);
    if (!peer) console.log("OPA is not on the PATH, so there are no ratios.");
    if (!postgres) console.log("PostgreSQL is not installed, so it is left out.");
    for (const [index, { name, perSecond, medianMs, answered }] of results.entries()) {
      await cores[index]?.expectSteps(answered);
      const ratio = (own: number, peers?: number) => (peers ? ` (${(own / peers).toFixed(2)}× OPA)` : "");
      console.log(
        `${name}: ${Math.round(perSecond)} steps/s at 64 connections${ratio(perSecond, peer?.perSecond)}; median ${medianMs.toFixed(2)} ms on one${ratio(medianMs, peer?.medianMs)}`,
      );
    }
  } finally {
    await Promise.all(targets.map((target) => target.stop()));
    for (const store of stores) await store.remove();
    postgres?.remove();
  }
}
