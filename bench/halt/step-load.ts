// A process that keeps the core saturated with decisions and their acts, and goes on asking under the halt.
import { randomUUID } from "node:crypto";
import type { StepAnswer } from "@/lib/features/runs/answers";
import { poster } from "./post";

const CONNECTIONS = 64;
const CYCLES_PER_RUN = 50;
const MAX_LIFE_MS = 120_000;

export interface LoadOrder {
  port: number;
  keys: string[];
}

export interface LoadReport {
  stepsPerSecond: number;
  lastPermitSeq: number;
  refused: number;
}

const { port, keys }: LoadOrder = JSON.parse(process.argv[2] ?? "{}");
const post = poster(port, CONNECTIONS);
const startedAtMs = performance.now();
const seen = { steps: 0, lastPermitSeq: 0, refused: 0 };
let stopping = false;

async function work(key: string, instance: string): Promise<void> {
  const send = async (step: object) => {
    const answer = await post<StepAnswer>(key, "/v1/steps", { ...step, instance });
    seen.steps += 1;
    return answer;
  };
  for (let cycle = 0, run = ""; !stopping && performance.now() - startedAtMs < MAX_LIFE_MS; cycle++) {
    if (cycle % CYCLES_PER_RUN === 0) run = randomUUID();
    const id = `decide-${cycle}`;
    const { outcome, reason, seq } = await send({
      id,
      run,
      stage: "decide",
      tool: "search",
      args: { query: `order ${cycle}` },
    });
    if (reason === "kill_switch") seen.refused += 1;
    if (outcome !== "proceed" && outcome !== "flag") continue;
    seen.lastPermitSeq = Math.max(seen.lastPermitSeq, seq);
    await send({
      id: `act-${cycle}`,
      run,
      stage: "act",
      decision: id,
      ok: true,
      output: `Order ${cycle} has shipped.`,
    });
  }
}

const report = (): LoadReport => ({ ...seen, stepsPerSecond: (1000 * seen.steps) / (performance.now() - startedAtMs) });

const working = Promise.all(
  Array.from({ length: CONNECTIONS }, (_, n) => work(keys[n % keys.length] ?? "", `load-${n}`)),
);
process.on("disconnect", () => process.exit());
process.on("message", async (message) => {
  stopping = message === "stop";
  if (stopping) await working;
  process.send?.(report(), () => stopping && process.exit());
});
process.send?.(report());
