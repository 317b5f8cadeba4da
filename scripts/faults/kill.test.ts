import { expect, onTestFinished, test } from "vitest";
import { openStore } from "@/lib/ledger/store";
import { verifyStore } from "@/lib/ledger/verify-store";
import { TestAgent } from "@/lib/testing/api";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { ROUTINE_DIALECTS, scratchStore } from "@/lib/testing/server";
import { LONG, seeded } from "./support";

const KILLS = LONG ? 200 : 2;
const LANES = 8;
const MAX_STEPS_PER_LANE = 5000;
const MAX_ANSWERS_BEFORE_KILL = 60;
/** Longer than a commit, so that the kill can land anywhere in one. */
const MAX_KILL_DELAY_MS = 30;

test.each(ROUTINE_DIALECTS)(
  `on %s, kill -9 at ${KILLS} random moments loses no answered step`,
  { timeout: KILLS * 45_000 },
  async (dialect) => {
    const store = await scratchStore(dialect);
    const key = (await runCli(["agent", "create", "ada"], store.env)).stdout.trim();
    const random = seeded(9);
    const answers = [];
    for (let round = 0; round < KILLS; round++) {
      const server = await spawnServer(store.env);
      const ada = new TestAgent(server.url, key, "ada");
      // Counted in answers and not in time, so that a slow machine is also killed in the thick of its work.
      const killAt = answers.length + 1 + Math.floor(random() * MAX_ANSWERS_BEFORE_KILL);
      const delayMs = random() * MAX_KILL_DELAY_MS;
      const keep = (answer) => {
        if (answers.push(answer) === killAt) setTimeout(() => server.stop("SIGKILL"), delayMs);
        return answer;
      };
      const load = Array.from({ length: LANES }, async (_, lane) => {
        for (let count = 0; count < MAX_STEPS_PER_LANE; count++) {
          const run = `${round}-${lane}-${count}`;
          const permit = keep(await ada.decide("pay", { run, estimate: { tokens: 5 } }));
          keep(await ada.act(permit.id, { run }));
        }
      });
      const cutOff = await Promise.allSettled(load);
      await server.stop("SIGKILL");
      // Only the lost connection may end a lane.
      expect(cutOff.map(({ reason }) => reason?.name)).toEqual(Array(LANES).fill("TypeError"));
      expect(answers.length).toBeGreaterThanOrEqual(killAt);
    }

    const { db, close } = await openStore(store);
    onTestFinished(close);
    await verifyStore(db);
    const steps = (await db.entry.findMany({ where: { kind: "step" }, select: { leaf: true } })).map(({ leaf }) =>
      JSON.parse(leaf),
    );
    const recorded = new Map(steps.map(({ seq, step }) => [seq, step]));
    expect(answers.filter(({ seq, id }) => recorded.get(seq) !== id)).toEqual([]);
    // The runs' own counts commit with their entries, so no kill may part them.
    expect((await db.run.aggregate({ _sum: { steps: true } }))._sum.steps).toBe(steps.length);
    if (LONG) console.log(`${dialect}: ${answers.length} answered steps, all among ${steps.length} recorded.`);
  },
);
