import { statSync } from "node:fs";
import { storeFile } from "@/lib/base/db/location";
import { createScratchStore, TEST_POSTGRES } from "@/lib/testing/databases";
import { findPostgres, startPostgres } from "@/scripts/testing/postgres";
import { median, quantile, runLoad, type Target } from "./load";
import { reportingStolenTime } from "./stolen-time";
import { startChecksix, startEcho, startOpa } from "./targets";

const ROUNDS = 5;
/** Long enough for a JIT compiler to finish. */
export const WARM_UP_MS = 10_000;

/** Takes the targets in turn, round after round, so that a change in the machine's mood reaches them all alike. */
export async function interleave(targets: Target[]) {
  const results = targets.map((target) => ({
    target,
    rates: [] as number[],
    costs: [] as number[],
    medians: [] as number[],
    answered: 0,
  }));
  for (const result of results)
    result.answered += (await runLoad(result.target, { connections: 64, durationMs: WARM_UP_MS })).latenciesMs.length;
  for (let round = 0; round < ROUNDS; round++) {
    for (const result of results) {
      const many = await runLoad(result.target, { connections: 64, durationMs: 2000 });
      const one = await runLoad(result.target, { connections: 1, durationMs: 700 });
      result.rates.push(many.perSecond);
      result.costs.push(many.processorUs);
      result.medians.push(median(one.latenciesMs));
      result.answered += many.latenciesMs.length + one.latenciesMs.length;
    }
  }
  return results.map(({ target, rates, costs, medians, answered }) => ({
    name: target.name,
    perSecond: median(rates),
    processorUs: median(costs),
    medianMs: median(medians),
    answered,
  }));
}

/** All in turn, at half of the first one's top rate. Gives the latencies of each. */
async function atHalfLoad(targets: Target[], topRate: number): Promise<number[][]> {
  const results = targets.map((target) => ({ target, latenciesMs: [] as number[] }));
  const load = { connections: 64, durationMs: 3000, perSecond: topRate / 2 };
  for (let round = 0; round < ROUNDS; round++)
    for (const { target, latenciesMs } of results) latenciesMs.push(...(await runLoad(target, load)).latenciesMs);
  return results.map(({ latenciesMs }) => latenciesMs);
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
  const echo = await startEcho();
  const targets = [...cores, ...(opa ? [opa] : []), echo];
  try {
    const results = await reportingStolenTime(() => interleave(targets));
    const peer = results.find(({ name }) => name === opa?.name);
    if (!peer) console.log("OPA is not on the PATH, so there are no ratios.");
    if (!postgres) console.log("PostgreSQL is not installed, so it is left out.");
    for (const [index, { name, perSecond, processorUs, medianMs, answered }] of results.entries()) {
      const ratio = (own: number, peers?: number) => (peers ? ` (${(own / peers).toFixed(2)}× OPA)` : "");
      console.log(
        `${name}: ${Math.round(perSecond)} steps/s at 64 connections${ratio(perSecond, peer?.perSecond)}, each ${Math.round(processorUs)} µs of processor time; median ${medianMs.toFixed(2)} ms on one${ratio(medianMs, peer?.medianMs)}`,
      );
      const [core, store] = [cores[index], stores[index]];
      if (!core || !store) continue;
      const [own = [], synced = [], peers = []] = await atHalfLoad([core, echo, ...(opa ? [opa] : [])], perSecond);
      const p99 = (ms: number[]) =>
        `${quantile(ms, 0.99).toFixed(1)} ms${ratio(quantile(ms, 0.99), quantile(peers, 0.99))}`;
      console.log(`  p99 at half that: ${p99(own)}; the echo's ${p99(synced)}${opa ? `; OPA's ${p99(peers)}` : ""}`);
      const steps = answered + own.length;
      await core.expectSteps(steps);
      // Stopping it empties the journal into the file.
      await core.stop();
      if (!store.databaseUrl)
        console.log(`  ${Math.round(statSync(storeFile(store.dataFolder)).size / steps)} bytes on disk for each step`);
    }
  } finally {
    await Promise.all(targets.map((target) => target.stop()));
    for (const store of stores) await store.remove();
    postgres?.remove();
  }
}
