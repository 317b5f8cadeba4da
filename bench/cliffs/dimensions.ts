// Each way in which a deployment grows, with its usual size and how to bring a fresh core to a size.
import { inBatchesOf } from "@/lib/base/lists";
import { DAY_MS, toIso } from "@/lib/base/time";
import type { StepInput } from "@/lib/rules/step";
import type { Api, TestAgent } from "@/lib/testing/api";
import type { ListeningFleet } from "../halt/listening-fleet";
import { endlessSteps, POLICY } from "../steps/workload";

const STEPS_PER_BATCH = 100;
const LONG_RUNS = 3;

interface Stage {
  admin: Api;
  /** Its steps and halts are the ones that are measured. */
  agent: TestAgent;
  fleet: ListeningFleet;
}

type Steps = Iterator<StepInput, never>;

interface Dimension {
  usual: number;
  /** It may give the runs whose steps are to be measured, in place of new short ones. */
  grow(stage: Stage, size: number): Promise<Steps[] | undefined>;
}

const upTo = (length: number): number[] => Array.from({ length }, (_, n) => n);

export async function sendAll(agent: TestAgent, steps: object[]): Promise<void> {
  for (const batch of inBatchesOf(STEPS_PER_BATCH, steps)) await agent.ok("POST", "/v1/steps", { steps: batch });
}

export const firstStepOf = (run: string) => ({ id: "1", run, instance: "bench", stage: "observe", content: "Hello." });

export const DIMENSIONS: Record<string, Dimension> = {
  agents: {
    usual: 100,
    async grow({ admin }, size) {
      for (const n of upTo(size)) await admin.addAgent(`agent-${n}`, { maxCycles: 100 + n });
    },
  },
  instances: {
    usual: 200,
    async grow({ admin, fleet }, size) {
      const others = await Promise.all(upTo(10).map((n) => admin.addAgent(`agent-${n}`)));
      const keys = others.map(({ key }) => key);
      await fleet.connect(keys, size);
    },
  },
  reviews: {
    usual: 500,
    async grow({ admin }, size) {
      const policy = { tools: { pay: { approval: "person" } }, checks: { "allow-list": "flag" } };
      // One in five is a hold, and the rest are flags that are no repeats of each other.
      const steps = upTo(size).map((n) => ({
        id: "1",
        run: `${n}`,
        stage: "decide",
        tool: n % 5 ? `tool-${n}` : "pay",
      }));
      await sendAll(await admin.addAgent("reviewed", policy), steps);
    },
  },
  halts: {
    usual: 200,
    async grow({ admin, agent }, size) {
      const runs = upTo(size).map((n) => `halted-${n}`);
      await sendAll(agent, runs.map(firstStepOf));
      for (const run of runs) {
        const { id } = await admin.halt({ kind: "run", agent: agent.name, run });
        // Otherwise each would raise an alert while the rest is measured.
        await agent.ok("POST", `/v1/halts/${id}/ack`, { instance: "bench", state: "stopped" });
      }
    },
  },
  // As many tools with globs. At ten times the usual, exceptions, mutes and tripwires are at their limits.
  rules: {
    usual: 100,
    async grow({ admin, agent }, size) {
      const { find_order: tool } = POLICY.tools;
      await admin.ok("PUT", `/v1/agents/${agent.name}/policy`, {
        tools: { "*_order": tool, ...Object.fromEntries(upTo(size).map((n) => [`tool_${n}_*`, tool])) },
        exceptions: upTo(size / 5).map((n) => ({ check: "pii", tool: `tool_${n}_a` })),
        tripwires: upTo(size / 20).map((n) => ({ name: `wire-${n}`, check: "secret", runs: 100, withinMs: 60_000 })),
      });
      for (const n of upTo(size / 5))
        await admin.ok("POST", "/v1/mutes", { check: "pii", code: `${n}`, until: toIso(Date.now() + DAY_MS) });
    },
  },
  "run length": {
    usual: 1000,
    async grow({ agent }, size) {
      const runs = upTo(LONG_RUNS).map((n) => endlessSteps(`long-${n}`, POLICY.maxCycles));
      for (const run of runs) {
        const steps = upTo(size).map(() => run.next().value);
        await sendAll(agent, steps);
      }
      return runs;
    },
  },
};
