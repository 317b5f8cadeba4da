import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import type { Dialect } from "@/lib/base/db/dialect";
import { Api } from "@/lib/testing/api";
import { availableDialects, createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { providePostgres } from "@/scripts/testing/postgres";
import { warmServer } from "./warm-server";

export { expect };

export const PASSWORD = "a long enough password";
export const PHONE = { width: 375, height: 740 };

/** A store with nothing in it but an admin's token. */
async function createTemplate(dialect: Dialect) {
  const removePostgres = dialect === "postgresql" ? await providePostgres() : undefined;
  const store = await createScratchStore(availableDialects().includes(dialect) ? dialect : "sqlite");
  const token = (await runCli(["token", "create", "setup", "--role", "admin"], store.env)).stdout.trim();
  return { store, token, remove: () => store.remove().finally(removePostgres) };
}
type Template = Awaited<ReturnType<typeof createTemplate>>;
type Settings = Record<string, string>;

/** A core and its dashboard, on a store of their own. */
async function startApp({ store: original, token }: Template, start: Warm["start"], settings: Settings) {
  const store = await createScratchStore(original.databaseUrl ? "postgresql" : "sqlite", original);
  const env = { ...store.env, ...settings };
  const server = await start(env);
  const app = {
    store,
    server,
    url: server.url,
    admin: new Api(server.url, token),
    clientEnv: { CHECKSIX_URL: server.url, CHECKSIX_TOKEN: token },
    /** Creates a person, as NAME@example.com with PASSWORD, and signs the page's browser in as them. */
    async signIn(page: Page, role = "admin", name = role, reach = {}) {
      const { path } = await app.admin.ok("POST", "/v1/invitations", { role, ...reach });
      const data = { invitation: path.split("/").at(-1), name, email: `${name}@example.com`, password: PASSWORD };
      await expect(await page.request.post(`${app.url}/auth/join`, { data })).toBeOK();
    },
    async restart(signal?: NodeJS.Signals) {
      await app.server.stop(signal);
      app.server = await start(env, server.port);
    },
  };
  return app;
}

export type App = Awaited<ReturnType<typeof startApp>>;

type Warm = ReturnType<typeof warmServer>;
const serve = (env: Settings, port = 0) => spawnServer(env, { dashboard: true, port });

/**
 * Each test gets its own core and store, and fails if the browser's console shows anything but a failed request.
 * With the tag @postgresql the store is there, if it is installed, and on SQLite in the long run.
 * With @own-processes the server is a real `checksix serve`, which the test can kill, and which takes seconds to start.
 */
export const test = base.extend<{ app: App; settings: Settings }, { templates: Map<Dialect, Template>; warm: Warm }>({
  templates: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const templates = new Map<Dialect, Template>();
      await use(templates);
      for (const template of templates.values()) await template.remove();
    },
    { scope: "worker" },
  ],
  warm: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const warm = warmServer();
      await use(warm);
      warm.end();
    },
    { scope: "worker" },
  ],
  settings: {},
  app: async ({ templates, warm, settings }, use, { tags }) => {
    const dialect = tags.includes("@postgresql") && process.env.MODE !== "long" ? "postgresql" : "sqlite";
    if (!templates.has(dialect)) templates.set(dialect, await createTemplate(dialect));
    const app = await startApp(templates.get(dialect), tags.includes("@own-processes") ? serve : warm.start, settings);
    await use(app);
    await app.server.stop();
    await warm.setClock(0);
    await app.store.remove();
  },
  baseURL: ({ app }, use) => use(app.url),
  page: async ({ page }, use) => {
    const complaints: string[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      const expected =
        !["error", "warning"].includes(message.type()) || message.text().startsWith("Failed to load resource");
      if (!expected) complaints.push(message.text());
    });
    await use(page);
    expect(complaints).toEqual([]);
  },
});

/** Opens a page, and waits until its scripts have taken over, so that a click is not lost. */
export async function visit(page: Page, path: string): Promise<void> {
  await page.goto(path);
  await hydrated(page);
}

export async function hydrated(page: Page): Promise<void> {
  await page.waitForFunction(() =>
    Object.keys(document.querySelector("main h1") ?? {}).some((key) => key.startsWith("__react")),
  );
}

/** No violation of WCAG 2.2 AA, and nothing wider than the window. */
export async function expectAccessible(page: Page): Promise<void> {
  // Loading it again would throw away all that the browser has compiled.
  const hasAxe = await page.evaluate(() => "axe" in window);
  const { violations } = await new AxeBuilder({ page, axeSource: hasAxe ? ";" : undefined })
    // Describing every element that passes would take much of the time.
    .options({ resultTypes: ["violations"] })
    .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"])
    .setLegacyMode()
    .analyze();
  // Soft, so that one walk lists the faults of every screen.
  expect
    .soft(violations.map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`))
    .toEqual([]);
  // Charts follow a new window size a moment late.
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await expect.poll(overflow, `${page.url()} overflows`).toBeLessThanOrEqual(0);
}
