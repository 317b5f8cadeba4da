import { expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

test("an admin backtests a tripwire, rehearses it and arms it, and its receipt names the runs", async ({
  app,
  page,
}) => {
  await app.admin.ok("PUT", "/v1/policy", {
    tripwires: [{ name: "leaks", check: "secret", runs: 1, withinMs: 60_000 }],
  });
  const ada = await app.admin.addAgent("ada", { tools: { read: {} }, checks: { "allow-list": "deny" } });
  async function stray(...runs: string[]) {
    for (const run of runs) await ada.decide("wipe", { run, instance: "pod" });
  }
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const runs = page.getByRole("list", { name: "Runs that tripped strays" });
  await stray("past-1", "past-2");
  await app.signIn(page);
  await visit(page, "/policy?agent=ada");
  await expect(page.getByRole("list", { name: "Inherited tripwires" })).toContainText("leaks: halt on 1 run");

  await button("Add a tripwire").click();
  const form = page.getByRole("group", { name: /^Tripwire / });
  await form.getByLabel("Name").fill("strays");
  await form.getByLabel("Outcome").selectOption("deny");
  await form.getByLabel("Different runs").fill("2");
  await form.getByLabel("Within seconds").fill("300");
  await expect(form).toContainText("Records a rehearsal on 2 runs with the outcome deny within 5 minutes.");
  await button("Run backtest").click();
  await page.getByText("Tripwires would trip").and(page.locator("summary")).click({ timeout: 60_000 });
  await expect(runs.getByRole("link")).toHaveText(["past-1", "past-2"]);
  await button("Save as version 2").click();
  await expect(page.getByText("Version 2 is saved")).toBeVisible();

  await stray("trial-1", "trial-2");
  await expect(page.getByRole("link", { name: "trial-2" })).toBeVisible();
  await expectAccessible(page);
  await form.getByLabel("Action").selectOption("halt");
  await button("Save as version 3").click();
  await expect(page.getByText("Version 3 is saved")).toBeVisible();

  await stray("night-1", "night-2");
  await page.setViewportSize(PHONE);
  await expect(page.getByText("Checksix halted the agent ada")).toBeVisible();
  await page.getByRole("link", { name: "Receipt" }).first().click();
  await expect(page.getByRole("heading", { name: "What tripped it" })).toBeVisible();
  await expect(runs.getByRole("link")).toHaveText(["night-1", "night-2"]);
  await expectAccessible(page);
});
