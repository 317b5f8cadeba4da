// A browser has six connections to a server, for all its tabs together.
import { expect, test, visit } from "./support/fixtures";

const dashboardOf = ({ server }) => Number([...server.output.stderr.matchAll(/"dashboardPid":(\d+)/g)].at(-1)[1]);

async function openTabs(page, count) {
  await page.context().addInitScript(() => {
    window.streams = [];
    window.EventSource = class extends EventSource {
      constructor(url) {
        super(url);
        window.streams.push(this);
      }
    };
  });
  const tabs = [page];
  while (tabs.length < count) tabs.push(await page.context().newPage());
  for (const tab of tabs) await visit(tab, "/halts");
  return tabs;
}

/** The tab with the browser's one stream. */
async function holderAmong(tabs) {
  let holders = [];
  await expect(async () => {
    const open = () => window.streams.filter(({ readyState }) => readyState !== EventSource.CLOSED).length;
    holders = (await Promise.all(tabs.map(async (tab) => Array(await tab.evaluate(open)).fill(tab)))).flat();
    expect(holders.length).toBe(1);
  }).toPass({ timeout: 30_000 });
  return holders[0];
}

async function haltFrom(tab, reason) {
  await tab.getByRole("button", { name: "Kill switch" }).click();
  await tab.getByRole("dialog").getByLabel("Reason").fill(reason);
  await tab.keyboard.press("Enter");
  await expect(tab.getByRole("dialog")).toBeHidden();
}

const expectTitles = (tabs, title) => Promise.all(tabs.map((tab) => expect(tab).toHaveTitle(title)));

test("eight tabs share one stream, which outlives the tab that holds it and the core", { tag: "@long" }, async ({
  app,
  page,
}) => {
  await app.signIn(page, "operator");
  let tabs = await openTabs(page, 8);
  await holderAmong(tabs);
  await haltFrom(page, "With eight tabs open");
  await expectTitles(tabs, /^HALTED/);
  const emergency = await page.context().newPage();
  await emergency.goto("/emergency");
  await expect(emergency.getByText("With eight tabs open")).toBeVisible();

  async function lose(end) {
    const holder = await holderAmong(tabs);
    tabs = tabs.filter((tab) => tab !== holder);
    await end(holder);
    await holderAmong(tabs);
  }
  await lose((tab) => tab.close());
  await app.admin.release((await app.admin.ok("GET", "/v1/status")).halts[0].id);
  await expectTitles(tabs, /^Halts/);

  // As after a crash, it says nothing more to the others.
  await lose((tab) => tab.evaluate(() => Object.assign(BroadcastChannel.prototype, { postMessage() {} }) && null));
  await app.admin.halt();
  await expectTitles(tabs, /^HALTED/);

  await app.server.stop();
  await expectTitles(tabs, /^UNKNOWN/);
  await app.restart();
  await expectTitles(tabs, /^HALTED/);
});

test("with six tabs reading from a dashboard that hangs, a halt gets through and every tab shows it", {
  tag: "@own-processes",
}, async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada");
  await app.signIn(page, "operator");
  const tabs = await openTabs(page, 6);
  await page.getByRole("button", { name: "Kill switch" }).click();
  await page.getByRole("dialog").getByLabel("Reason").fill("With the dashboard frozen");
  const hung = dashboardOf(app);
  const turnedAway = page.context().waitForEvent("response", (answer) => answer.status() === 503);
  process.kill(hung, "SIGSTOP");
  await ada.observe("Something new for every tab to read.");
  await turnedAway;
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await ada.observe("Go on?")).reason).toBe("kill_switch");
  expect(dashboardOf(app), "The halt did not wait for a new dashboard").toBe(hung);
  await expectTitles(tabs, /^HALTED/);
});

test("a dead dashboard is answered for without waiting for the next, and its page comes back by itself", {
  tag: "@own-processes",
}, async ({ app, page }) => {
  await app.signIn(page);
  await visit(page, "/runs");
  const dead = dashboardOf(app);
  process.kill(dead, "SIGKILL");
  await expect.poll(() => app.server.output.stderr, { intervals: [10] }).toContain("The dashboard exited");
  const answers = await Promise.all(["/data/runs", "/runs"].map((path) => app.admin.request("GET", path)));
  expect(answers.map(({ body }) => body.code)).toEqual(["dashboard_unavailable", "dashboard_unavailable"]);
  await page.goto("/agents");
  await expect(page.getByRole("heading", { name: "Agents", level: 1 })).toBeVisible({ timeout: 90_000 });
});

test("a tab that has outlived an upgrade says so, and its kill switch still works", async ({ app, page }) => {
  await app.signIn(page);
  await visit(page, "/runs");
  await page.route("/data/**", (route) =>
    route.continue({ headers: { ...route.request().headers(), "x-checksix-build": "an earlier one" } }),
  );
  await (await app.admin.addAgent("ada")).observe("Hello.");
  await expect(page.getByText("Checksix was upgraded, so this screen has not updated")).toBeVisible();
  await page.getByRole("button", { name: "Kill switch" }).click();
  await page.getByRole("dialog").getByLabel("Reason").fill("From an old tab");
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await app.admin.ok("GET", "/v1/status")).halts).toHaveLength(1);
});
