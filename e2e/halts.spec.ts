import { expect, expectAccessible, hydrated, PASSWORD, PHONE, test, visit } from "./support/fixtures";

test("on-call resumes an agent that lost its tag, and the receipt says who and why", async ({ app, page }) => {
  const [billing, refunds] = [
    await app.admin.addAgent("billing", undefined, ["money"]),
    await app.admin.addAgent("refunds", undefined, ["money"]),
  ];
  await billing.observe("go", { instance: "pod-1" });
  await refunds.observe("go", { instance: "pod-2" });
  await refunds.decide("refund", { instance: "pod-3" });
  const { id } = await app.admin.halt({ kind: "tag", tag: "money" }, "Refunds go out twice");
  await billing.ok("POST", `/v1/halts/${id}/ack`, { instance: "pod-1", state: "stopped" });
  for (const instance of ["pod-2", "pod-3"])
    await refunds.ok("POST", `/v1/halts/${id}/ack`, { instance, state: "stopped" });
  await app.admin.ok("PUT", "/v1/agents/billing/tags", { tags: [] });
  await app.signIn(page, "oncall", "olga");
  await visit(page, `/halts/${id}`);
  await expect(page.getByText("2 of 3 instances confirmed stopped").first()).toBeVisible();

  await page.getByRole("main").getByRole("button", { name: "Resume" }).last().click();
  await page.getByRole("dialog").getByRole("combobox").selectOption("agent:billing");
  await page.getByRole("dialog").getByLabel("Reason").fill("It only reads invoices");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("listitem").filter({ hasText: "It only reads invoices" })).toContainText([
    /billing.*by olga/,
    /olga let billing out of the halt early/,
  ]);
  await expect(page.getByText("1 of 2 instances confirmed stopped").first()).toBeVisible();
  await expect(page.getByRole("row", { name: /pod-1/ })).toContainText("resumed");
  await expectAccessible(page);
});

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

test("with the dashboard's process hung, an open screen still halts, and so does the emergency page without scripts", {
  tag: "@own-processes",
}, async ({ app, page, browser }) => {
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

test("the oldest of many halts in force can be resumed from its receipt", async ({ app, page }) => {
  const agent = await app.admin.addAgent("ada");
  const halts = [];
  for (let count = 0; count < 25; count++) {
    await agent.observe("go", { run: `run-${count}` });
    halts.push(await app.admin.halt({ kind: "run", agent: "ada", run: `run-${count}` }));
  }
  await app.signIn(page, "oncall");
  await visit(page, `/halts/${halts[0].id}`);
  await page.getByRole("main").getByRole("button", { name: "Resume" }).last().click();
  await page.getByRole("dialog").getByLabel("Reason").fill("It was a false alarm");
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await app.admin.ok("GET", `/v1/halts/${halts[0].id}`)).releasedAt).toBeTruthy();
  expect((await app.admin.ok("GET", "/v1/status")).inForce.real).toBe(24);
});
