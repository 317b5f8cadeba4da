import { expect, expectAccessible, hydrated, PASSWORD, PHONE, test, visit } from "./support/fixtures";

test("on-call reopens in one go the runs that a bad policy halted", async ({ app, page }) => {
  const agent = await app.admin.addAgent("billing", { tools: { search: {} } });
  for (const run of ["a", "b", "c"]) await agent.decide("refund", { run });
  await app.signIn(page, "oncall");
  await visit(page, "/halts");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Reopen" }).click();
  await expect(page.getByRole("heading", { name: "Reopen 3 runs of billing" })).toBeVisible();
  await page.getByLabel("Reason").fill("The policy left out refund");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Reopened 3 runs.")).toBeVisible();
  expect((await agent.observe("go", { run: "b" })).outcome).toBe("proceed");
});

test("with the dashboard's process hung, an open screen still halts, and so does the emergency page without scripts", async ({
  app,
  page,
  browser,
}) => {
  const [billing, support] = [await app.admin.addAgent("billing"), await app.admin.addAgent("support")];
  await app.signIn(page, "operator");
  await page.goto("/agents/billing");
  await hydrated(page);
  const dashboard = Number(/"dashboardPid":(\d+)/.exec(app.server.output.stderr)?.[1]);
  process.kill(dashboard, "SIGSTOP");
  try {
    await page.getByRole("button", { name: "Halt this agent" }).click();
    await page.keyboard.type("It loops\n");
    await expect(page.getByText("operator halted the agent billing:")).toBeVisible();
    expect([(await billing.observe("go")).outcome, (await support.observe("go")).outcome]).toEqual(["halt", "proceed"]);
    await page.goto("/emergency");
    await expectAccessible(page);

    const plain = await browser.newPage({ javaScriptEnabled: false, viewport: PHONE });
    await plain.goto(`${app.url}/emergency`);
    await plain.getByLabel("Reason").fill("Everything loops");
    await plain.getByLabel("Email").fill("operator@example.com");
    await plain.getByLabel("Password").fill(PASSWORD);
    await plain.getByRole("button", { name: "Halt now" }).click();
    await expect(plain.getByRole("status")).toContainText("The halt is in force");
    expect((await support.observe("go")).reason).toBe("kill_switch");
    await plain.close();
  } finally {
    process.kill(dashboard, "SIGCONT");
  }
});
