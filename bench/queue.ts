// How long the review queue takes to open with 100,000 items in it. Usage: npm run bench:queue [-- ITEMS]
import { cpus, loadavg } from "node:os";
import { chromium } from "@playwright/test";
import { readSettings } from "@/lib/base/settings";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import { createToken } from "@/lib/features/fleet/people/create-token";
import { countQueue } from "@/lib/features/reviews/queue";
import { recordBody } from "@/lib/pipeline/record-body";
import { startServer } from "@/lib/server/start-server";
import { Api } from "@/lib/testing/api";
import { createScratchStore, type ScratchStore, TEST_POSTGRES } from "@/lib/testing/databases";
import { spawnServer } from "@/lib/testing/processes";
import { CHROMIUM } from "@/scripts/testing/chromium";

const ITEMS = Number(process.argv[2] ?? 100_000);
const TARGET_MS = 300;
const AGENTS = 10;
const HOLDS = 50;
const STEPS_AT_ONCE = 500;
const STEPS_PER_RUN = 10;
const ROUNDS = 15;
/** Every tool but `refund` is flagged, and each under a name of its own, so that no two items are repeats. */
const POLICY = {
  holdTimeoutMs: 3_600_000,
  tools: { refund: { approval: "person" } },
  checks: { "allow-list": "flag" },
};

/** Fills the queue through the real step path, and returns an admin's token. */
async function fill(store: ScratchStore): Promise<string> {
  const settings = readSettings({ CHECKSIX_LOG_LEVEL: "error", ...store.env });
  const { core, url, stop } = await startServer({ settings, host: "127.0.0.1", port: 0, dashboard: false });
  try {
    const { token } = await createToken(core, "local:bench", { name: "admin", role: "admin" });
    const admin = new Api(url, token);
    const callers = await Promise.all(
      Array.from({ length: AGENTS }, async (_, n) =>
        authenticateSecret(core, (await admin.addAgent(`agent-${n}`, POLICY)).key),
      ),
    );
    function send(n: number) {
      const run = Math.floor(n / STEPS_PER_RUN);
      const caller = callers[run % AGENTS];
      if (caller?.kind !== "agent") throw new Error("An agent's key was taken for a person's.");
      const which = n < HOLDS ? { run: `held-${n}`, tool: "refund" } : { run: `run-${run}`, tool: `tool-${n}` };
      return recordBody(
        core,
        caller,
        Buffer.from(JSON.stringify({ id: `${n}`, stage: "decide", args: { order: n }, ...which })),
      );
    }
    for (let sent = 0; sent < ITEMS; sent += STEPS_AT_ONCE) {
      await Promise.all(Array.from({ length: Math.min(STEPS_AT_ONCE, ITEMS - sent) }, (_, n) => send(sent + n)));
    }
    const { holds, flags } = await countQueue(core.db, core.now());
    console.log(
      `${holds} holds and ${flags} flags on ${core.db.$traits.name}, ${cpus().length} cores (${cpus()[0]?.model})`,
    );
    if (holds + flags < ITEMS) throw new Error(`The queue has fewer than ${ITEMS} items.`);
    while (core.rolledUpTo < core.writer.size) await admin.ok("GET", "/healthz");
    return token;
  } finally {
    await stop();
  }
}

/** The first round compiles the page's code, so it is reported apart. */
async function time(what: string, open: () => Promise<unknown>) {
  const times: number[] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    const start = performance.now();
    await open();
    times.push(Math.round(performance.now() - start));
  }
  const [firstMs = 0, ...rest] = times;
  rest.sort((a, b) => a - b);
  return { what, firstMs, medianMs: rest[Math.floor(ROUNDS / 2)] ?? 0, worstMs: rest.at(-1) };
}

async function timePages(admin: Api) {
  const { reviews } = await admin.call("GET /v1/reviews", { query: { kind: "flag" } });
  const paths = [
    "/reviews",
    "/reviews?agent=agent-7",
    "/reviews?peer=nobody",
    `/reviews?after=${Math.floor(ITEMS * 0.9)}.review`,
    "/reviews?view=closed",
    `/data/review?id=${reviews[0]?.id}`,
  ];
  const results = [];
  for (const path of paths) results.push(await time(`GET ${path}`, () => admin.ok("GET", path)));
  return results;
}

async function timeBrowser(url: string, token: string) {
  const browser = await chromium.launch(CHROMIUM);
  try {
    const page = await browser.newPage({ extraHTTPHeaders: { authorization: `Bearer ${token}` } });
    const shown = (selector: string) =>
      page.waitForFunction((wanted) => document.querySelector(wanted)?.checkVisibility(), selector);
    const load = (path: string, selector: string) => () =>
      page.goto(url + path, { waitUntil: "commit" }).then(() => shown(selector));
    const results = [
      await time("Chromium: a full load, to the list", load("/reviews", "ol[aria-label=Queue] li")),
      await time("Chromium: a full load, to the evidence", load("/reviews", "article")),
    ];
    await load("/reviews?kind=flag", "article")();
    async function decideAndNext() {
      const decided = await page.locator("article h2").first().textContent();
      await page.keyboard.press("f");
      await page.waitForFunction((old) => (document.querySelector("article h2")?.textContent ?? old) !== old, decided);
    }
    return [...results, await time("Chromium: a key, to the next flag's evidence", decideAndNext)];
  } finally {
    await browser.close();
  }
}

const store = await createScratchStore(process.env[TEST_POSTGRES] ? "postgresql" : "sqlite");
try {
  const token = await fill(store);
  const server = await spawnServer(store.env, { dashboard: true });
  try {
    const pages = await timePages(new Api(server.url, token));
    console.table([...pages, ...(await timeBrowser(server.url, token))]);
    console.log(`Load average: ${loadavg()[0]?.toFixed(1)}`);
    const slow = pages.filter(({ medianMs }) => medianMs >= TARGET_MS);
    console.log(
      slow.length === 0
        ? `Every page is served in under ${TARGET_MS} ms.`
        : `${slow.length} pages miss ${TARGET_MS} ms.`,
    );
    process.exitCode = slow.length === 0 ? 0 : 1;
  } finally {
    await server.stop();
  }
} finally {
  await store.remove();
}
