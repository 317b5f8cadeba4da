import { DateTime } from "luxon";
import { busyAgent } from "./support/busy-agent";
import { expect, expectAccessible, hydrated, PHONE, test, visit } from "./support/fixtures";

const TIME_ZONE = "America/New_York";

async function scheduleDrill(page, deadlineSeconds) {
  await page.getByRole("button", { name: "Schedule drills" }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByText("Affects 1 agent")).toBeVisible();
  await dialog.getByLabel("Deadline in seconds").fill(String(deadlineSeconds));
  await dialog.getByLabel("Time zone").selectOption(TIME_ZONE);
  // The field takes whole minutes, and a test cannot wait for one.
  await dialog.getByLabel("First drill").evaluate((input) => input.setAttribute("step", "1"));
  // On a busy machine the time may have passed before the form arrives, which is refused.
  let leadSeconds = 2;
  await expect(async () => {
    const soon = DateTime.now().setZone(TIME_ZONE).plus({ seconds: leadSeconds++ });
    await dialog.getByLabel("First drill").fill(soon.toFormat("yyyy-MM-dd'T'HH:mm:ss").replace(/(T..:..):00$/, "$1"));
    await dialog.getByRole("button", { name: "Schedule", exact: true }).click();
    await expect(dialog.getByRole("button", { name: "Schedule", exact: true, disabled: true })).toBeHidden();
    expect(await dialog.count()).toBe(0);
  }).toPass();
}

async function openReport(page, result) {
  await page.getByRole("row", { name: result }).getByRole("link").click();
  await expect(page.getByRole("heading", { name: "Drill over the fleet" })).toBeVisible();
}

test("a scheduled drill fails, and names the agent that ignores its signal", async ({ app, page }) => {
  await app.signIn(page, "oncall");
  const agent = await busyAgent(app, "stubborn", { heedsSignal: false });
  await visit(page, "/drills");
  await scheduleDrill(page, 1);
  await openReport(page, "failed");
  await expect(page.getByText("1 of 1 instance did not confirm a stop within 1.0 s: stubborn.")).toBeVisible();
  await expect(page.getByRole("region", { name: "stragglers" })).toContainText(/stubborn-1.*Open permits: refund/);
  expect(await app.admin.ok("GET", "/v1/status")).toMatchObject({ halts: [] });

  await page.emulateMedia({ media: "print" });
  await expect(page.getByRole("button")).toHaveCount(0);
  await expect(page.getByRole("heading", { name: "Stragglers" })).toBeVisible();
  await agent.finish();
});

test("paged on a phone, the on-call person fires the drill's halt", async ({ app, page }) => {
  await app.signIn(page, "oncall", "olga");
  const agent = await busyAgent(app, "billing", { heedsSignal: true });
  await app.admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 60_000, mode: "paged" });
  await page.setViewportSize(PHONE);
  await visit(page, "/alerts");
  await page.getByRole("link", { name: "Drill: fire the halt" }).click();
  await hydrated(page);
  await page.getByRole("button", { name: "Fire the drill's halt" }).click();
  await expect(page.getByText("Passed.")).toBeVisible();
  await expect(page.getByText("On-call response")).toBeVisible();
  await expect(page.getByText("olga fired the halt")).toBeVisible();
  await expectAccessible(page);
  await agent.finish();
});
