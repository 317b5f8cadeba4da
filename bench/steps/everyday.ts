// What people feel: latency while they use the dashboard, a long run, and how soon a step shows.
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "@playwright/test";
import { createScratchStore } from "@/lib/testing/databases";
import { CHROMIUM } from "@/scripts/testing/chromium";
import { WARM_UP_MS } from "./compare";
import { median, openConnection, quantile, runLoad } from "./load";
import { reportingStolenTime } from "./stolen-time";
import { type Checksix, startChecksix } from "./targets";
import { endlessSteps, POLICY } from "./workload";

const LONG_RUN_STEPS = 10_000;
const SAMPLE_STEPS = 500;
/** Long enough that one good or bad moment of the machine decides neither the load nor its slowest hundredth. */
const TOP_LOAD_MS = 10_000;
const HALF_LOAD_MS = 30_000;
/** As often as a page reads again while the ledger moves. */
const SCREEN_REFRESH_MS = 200;
const PAGES = [
  "/",
  "/halts",
  "/agents",
  "/runs",
  "/reviews",
  "/peers",
  "/invariants",
  "/calibration",
  "/policy",
  "/drills",
  "/ledger",
];

async function reportLatency(core: Checksix, perSecond: number, company: string): Promise<void> {
  const { latenciesMs } = await reportingStolenTime(() =>
    runLoad(core, { connections: 64, durationMs: HALF_LOAD_MS, perSecond }),
  );
  console.log(
    `At ${Math.round(perSecond)} steps/s, ${company}: median ${median(latenciesMs).toFixed(1)} ms, p99 ${quantile(latenciesMs, 0.99).toFixed(1)} ms`,
  );
}

async function underEverydayUse(core: Checksix): Promise<void> {
  await runLoad(core, { connections: 64, durationMs: WARM_UP_MS });
  const { perSecond } = await runLoad(core, { connections: 64, durationMs: TOP_LOAD_MS });
  await reportLatency(core, perSecond / 2, "with no screen and no backtest");
  let open = true;
  const keepReading = async (path: string) => {
    for (; open; await sleep(SCREEN_REFRESH_MS))
      await Promise.all([core.admin.ok("GET", path), core.admin.ok("GET", "/v1/status")]);
  };
  async function keepBacktesting() {
    while (open) {
      const { id } = await core.admin.call("POST /v1/backtests", { body: { agent: core.agent.name, policy: POLICY } });
      while (open && (await core.admin.call("GET /v1/backtests/{id}", { params: { id } })).state === "running")
        await sleep(SCREEN_REFRESH_MS);
    }
  }
  const people = Promise.all([keepReading("/data/overview"), keepReading("/data/runs"), keepBacktesting()]);
  await sleep(2000);
  await reportLatency(core, perSecond / 2, "with two screens and a backtest");
  open = false;
  await people;
}

/** Late and early steps take turns, so that both meet the same machine. */
async function lateInALongRun(core: Checksix): Promise<void> {
  const connection = await openConnection(core);
  const [old, young] = [endlessSteps("old", LONG_RUN_STEPS), endlessSteps("young", LONG_RUN_STEPS)];
  async function time(steps: typeof old): Promise<number> {
    const [step, startedAt] = [steps.next().value, performance.now()];
    await connection.post(step);
    return performance.now() - startedAt;
  }
  for (let count = 0; count < LONG_RUN_STEPS - SAMPLE_STEPS; count += 100)
    await connection.post({ steps: Array.from({ length: 100 }, () => old.next().value) });
  const [late, early]: [number[], number[]] = [[], []];
  while (late.length < SAMPLE_STEPS) {
    late.push(await time(old));
    early.push(await time(young));
  }
  connection.close();
  console.log(
    `A step late in a run of ${LONG_RUN_STEPS}, against an early one: ${(median(late) / median(early)).toFixed(2)}×`,
  );
}

async function inABrowser(core: Checksix): Promise<void> {
  const browser = await chromium.launch(CHROMIUM);
  const options = { baseURL: core.admin.url, extraHTTPHeaders: { authorization: `Bearer ${core.admin.secret}` } };
  const page = await browser.newPage(options);
  await page.goto("/runs");
  const delaysMs: number[] = [];
  for (let count = 0; count < 15; count++) {
    await sleep(600 + 37 * count);
    const [run, startedAt] = [`shown-${count}-soon`, performance.now()];
    const shown = page.waitForFunction((text) => document.querySelector("tbody")?.textContent?.includes(text), run);
    await Promise.all([core.agent.observe("Can you see this?", { run }), shown]);
    delaysMs.push(performance.now() - startedAt);
  }
  console.log(
    `From a step to the screen: median ${Math.round(median(delaysMs))} ms, slowest ${Math.round(quantile(delaysMs, 1))} ms`,
  );

  const sizes: string[] = [];
  for (const path of PAGES) {
    // Routing turns the browser's cache off.
    await page.route("**/*.js", (route) => route.continue());
    await page.goto(path);
    await sleep(1500);
    const scripts = await page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .filter(({ name }) => name.endsWith(".js"))
        .map((entry) => entry.toJSON().encodedBodySize as number),
    );
    sizes.push(`${path} ${Math.round(scripts.reduce((total, bytes) => total + bytes, 0) / 1024)}`);
  }
  console.log(`JavaScript for each page, in KiB as sent: ${sizes.join(", ")}`);
  await browser.close();
}

export async function measureEverydayUse(): Promise<void> {
  const store = await createScratchStore();
  const core = await startChecksix("Checksix", store, { dashboard: true });
  try {
    await lateInALongRun(core);
    await inABrowser(core);
    await underEverydayUse(core);
  } finally {
    await core.stop();
    await store.remove();
  }
}
