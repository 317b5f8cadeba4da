import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Page } from "@playwright/test";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";

export { expect };

export const PASSWORD = "a long enough password";
export const PHONE = { width: 375, height: 740 };

/** A store with nothing in it but an admin's token. */
async function createTemplate() {
  const store = await createScratchStore();
  return { store, token: (await runCli(["token", "create", "setup", "--role", "admin"], store.env)).stdout.trim() };
}
type Template = Awaited<ReturnType<typeof createTemplate>>;
type Settings = Record<string, string>;

/** `checksix serve` with its dashboard, on a store of its own. */
async function startApp({ store: original, token }: Template, settings: Settings) {
  const store = await createScratchStore("sqlite", original);
  const server = await spawnServer({ ...store.env, ...settings }, { dashboard: true });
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
      app.server = await spawnServer({ ...store.env, ...settings }, { dashboard: true, port: server.port });
    },
  };
  return app;
}

export type App = Awaited<ReturnType<typeof startApp>>;

/** Each test gets its own server, and fails if the browser's console shows anything but a failed request. */
export const test = base.extend<{ app: App; settings: Settings }, { template: Template }>({
  template: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const template = await createTemplate();
      await use(template);
      await template.store.remove();
    },
    { scope: "worker" },
  ],
  settings: {},
  app: async ({ template, settings }, use) => {
    const app = await startApp(template, settings);
    await use(app);
    await app.server.stop();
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
  const { violations } = await new AxeBuilder({ page })
    // Describing every element that passes would take much of the time.
    .options({ resultTypes: ["violations"] })
    .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"])
    .setLegacyMode()
    .analyze();
  expect(
    violations.map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`),
  ).toEqual([]);
  // Charts follow a new window size a moment late.
  const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await expect.poll(overflow, `${page.url()} overflows`).toBeLessThanOrEqual(0);
}
