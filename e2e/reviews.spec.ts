import type { Page } from "@playwright/test";
import { Checksix } from "@/sdk/typescript/src/index";
import { type App, expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

/** `refund` is held, and any tool that is not listed is flagged. */
const POLICY = { tools: { refund: { approval: "person" }, lookup: {} }, checks: { "allow-list": "flag" } };

const item = (page: Page) => page.getByRole("article", { name: "Review" });
const showing = (page: Page, tool: string) => expect(item(page).getByRole("heading").first()).toContainText(tool);
const reviewsIn = async (app: App, query: string) => (await app.admin.ok("GET", `/v1/reviews?${query}`)).reviews;

test("an operator works through the queue with the keyboard alone", async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada", POLICY);
  const hostile = '<img src="/pixel"> <a href="/bait">pay</a> no\u200bw';
  for (const [run, tool] of ["email", "email", "print", "upload", "wipe", "zip"].entries())
    await ada.decide(tool, { run: `run ${run}`, args: { text: hostile } });
  await app.signIn(page, "operator", "kim");
  await visit(page, "/reviews");
  const press = (key: string) => page.keyboard.press(key);
  const cursor = page.getByRole("list", { name: "Queue" }).locator("[aria-current]");

  await showing(page, "email");
  await expect(cursor).toContainText("×2");
  await expect(item(page).getByRole("figure", { name: "args" })).toContainText("U+200B");
  await expect(page.locator("main img, a[href*=bait]")).toHaveCount(0);
  await expectAccessible(page);

  await press("?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toBeVisible();
  await press("c");
  await press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  // While the next item's evidence is held back, its key does nothing.
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route("**/data/review?*", (route) => released.then(() => route.continue()));
  await press("f");
  await expect(cursor).toContainText("print");
  await press("f");
  release();
  await showing(page, "print");

  const place = await cursor.boundingBox();
  await ada.decide("refund", { run: "held" });
  await expect(page.getByRole("list", { name: "Queue" }).getByRole("listitem").first()).toContainText("refund");
  expect(await cursor.boundingBox()).toEqual(place);

  await press("n");
  await page.keyboard.type("a real leak\n");
  await expect(item(page).getByText("a real leak")).toBeVisible();
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await press("c");
  await showing(page, "upload");
  for (const key of ["x", "j", "x", "b"]) await press(key);
  await expect(page.getByRole("list", { name: "Selected items" }).getByRole("listitem")).toHaveCount(2);
  await press("Tab");
  await press("Enter");
  await showing(page, "zip");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await press("k");
  await expect(item(page).getByRole("status")).toContainText("false alarm by kim");
  await press("e");
  await page.keyboard.type("on second thought\n");
  await expect(item(page).getByRole("status")).toContainText("confirmed by kim");
  await expect(page.getByRole("dialog")).toHaveCount(0);

  await press("h");
  await expect(item(page).getByRole("button", { name: "Reject" })).toBeEnabled();
  await press("r");
  await showing(page, "zip");
  await press("m");
  await press("Enter");
  await expect(page.getByText("0 holds and 0 flags waiting, 1 muted.")).toBeVisible();

  expect((await reviewsIn(app, "view=closed")).reverse()).toMatchObject([
    { tool: "email", label: "false_alarm", count: 2 },
    { tool: "print", label: "confirmed" },
    { tool: "upload", label: "false_alarm" },
    { tool: "wipe", label: "confirmed" },
    { tool: "refund", state: "rejected" },
  ]);
});

test("when two reviewers decide at once, one wins and the other is told", async ({ app, page, browser }) => {
  const ada = await app.admin.addAgent("ada", POLICY);
  await ada.decide("refund");
  const other = await browser.newPage({ baseURL: app.url });
  const reviewers = [
    { page, name: "kim", button: "Approve", state: "approved" },
    { page: other, name: "lee", button: "Reject", state: "rejected" },
  ];
  // Neither decision leaves its browser until both are made.
  const waiting: (() => void)[] = [];
  for (const { page, name } of reviewers) {
    await app.signIn(page, "operator", name);
    await visit(page, "/reviews");
    await page.route("**/reviews", (route) => {
      if (waiting.push(() => route.continue()) === reviewers.length) for (const send of waiting) send();
    });
  }
  for (const { page, button } of reviewers) await item(page).getByRole("button", { name: button }).click();

  await expect.poll(() => reviewsIn(app, "view=closed")).toHaveLength(1);
  const [closed] = await reviewsIn(app, "view=closed");
  const [winner, loser] = closed.closedBy === "kim" ? reviewers : reviewers.toReversed();
  expect(closed).toMatchObject({ state: winner.state, closedBy: winner.name });
  await expect(item(loser.page).getByRole("alert")).toContainText(
    `already closed as ${winner.state} by ${winner.name}`,
  );
  await expect(item(winner.page).getByRole("alert")).toHaveCount(0);
  await other.close();
});

test("a hold survives a crash, and an override stays on the Overview until acknowledged", {
  tag: "@own-processes",
}, async ({ app, page }) => {
  const tools = { ...POLICY.tools, purge: { approval: { voters: ["bob", "cy"] } } };
  const ada = await app.admin.addAgent("ada", { tools, leaseMs: 120_000 });
  const checksix = new Checksix({ url: app.url, key: ada.key, patienceMs: 120_000 });
  const run = checksix.run();
  const refunds: unknown[] = [];
  const work = run.call("refund", { usd: 40 }, (args) => refunds.push(args)).then(() => run.decide("purge", {}));
  try {
    await app.signIn(page);
    await expect.poll(() => reviewsIn(app, "kind=hold")).toHaveLength(1);
    await app.restart("SIGKILL");

    await page.setViewportSize(PHONE);
    await visit(page, "/reviews");
    await expect(item(page).getByRole("figure", { name: "args" })).toHaveText('{"usd":40}');
    await expect(item(page).getByText(/\d+:\d\d left/)).toBeVisible();
    expect(refunds).toEqual([]);
    await item(page).getByRole("button", { name: "Approve" }).click();
    await page.getByRole("button", { name: /ballot purge/ }).click();
    expect(refunds).toEqual([{ usd: 40 }]);

    await item(page).getByRole("button", { name: "Override" }).click();
    await page.getByLabel("Reason code").selectOption("VOTERS_UNAVAILABLE");
    await page.getByRole("button", { name: "Override the vote" }).click();
    expect((await work).outcome).toBe("proceed");
    await expect(item(page).getByRole("status")).toContainText("overridden by admin");
    await expectAccessible(page);
  } finally {
    await checksix.close();
  }

  await visit(page, "/");
  await expect(page.getByText("CONSENSUS_BYPASSED VOTERS_UNAVAILABLE")).toBeVisible();
  await page.getByRole("button", { name: "Acknowledge" }).click();
  await expect(page.getByText("CONSENSUS_BYPASSED")).toHaveCount(0);
});

test("a hold is shown whole though nothing is stored, and its key approves only at the end", async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada", { ...POLICY, storedContent: "none" });
  const args = {
    note: `${"All is well.\n".repeat(60)}The end.`,
    to: "mallory@example.org",
    user: 1234567890123456701n,
  };
  await ada.decide("refund", { args });
  await ada.decide("refund", { run: "erased" });
  await app.admin.ok("POST", "/v1/agents/ada/runs/erased/erase", { reason: "Asked for" });
  await app.signIn(page, "operator");
  await visit(page, "/reviews");
  const field = (name: string) => item(page).getByRole("figure", { name, exact: true });
  const approve = item(page).getByRole("button", { name: "Approve" });

  await expect(field("args.to")).toBeInViewport();
  await expect(field("args.to")).toHaveText(args.to);
  await expect(field("args.user")).toHaveText("1234567890123456701");
  await expect(field("args.note")).toContainText("The end.");
  await expect(approve).toBeEnabled();
  await expectAccessible(page);
  const endIsBelow = () => field("args.note").evaluate((note) => note.getBoundingClientRect().bottom > innerHeight);
  expect(await endIsBelow()).toBe(true);
  while (await endIsBelow()) await page.keyboard.press("a");
  expect(await reviewsIn(app, "view=closed")).toEqual([]);
  await page.keyboard.press("a");

  await expect(item(page).getByText("cannot be shown whole")).toBeVisible();
  await expect(item(page).getByRole("button", { name: "Reject" })).toBeEnabled();
  await expect(approve).toBeDisabled();
  expect(await reviewsIn(app, "view=closed")).toMatchObject([{ run: "run", state: "approved" }]);
});

test("a flag that groups several runs halts them all", async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada", POLICY);
  for (const run of ["old", "live"]) await ada.decide("wipe", { run });
  await app.signIn(page, "operator");
  await visit(page, "/reviews");
  await item(page).getByRole("button", { name: "Halt the run" }).click();
  await page.getByLabel("Reason").fill("It wipes");
  await page.getByRole("button", { name: "Halt now" }).click();
  await expect(page.getByRole("dialog").getByRole("link")).toHaveText(["Receipt for live", "Receipt for old"]);
  expect((await ada.decide("lookup", { run: "live" })).outcome).toBe("halt");
});
