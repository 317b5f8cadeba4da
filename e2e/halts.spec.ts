import { once } from "node:events";
import { Checksix } from "@checksix/sdk";
import { expect, expectAccessible, hydrated, PASSWORD, PHONE, test, visit } from "./support/fixtures";

test("two presses on a phone halt the fleet, the receipt names who has not stopped, and resuming goes agent by agent", async ({
  app,
  page,
}) => {
  const [billing, support] = [await app.admin.addAgent("billing"), await app.admin.addAgent("support")];
  const clients = [
    new Checksix({ url: app.url, key: billing.key, instance: "obedient" }),
    new Checksix({ url: app.url, key: support.key, instance: "stubborn" }),
  ] as const;
  const stubbornTool = new AbortController();
  const aborted = clients[0]
    .run()
    .call("refund", {}, async (_, { signal }) => {
      await once(signal, "abort");
      signal.throwIfAborted();
    })
    .catch((error) => error.reason);
  clients[1]
    .run()
    .call("send_email", {}, () => once(stubbornTool.signal, "abort").then(() => "sent"))
    .catch(() => {});
  await billing.observe("hello", { instance: "dead-pod" });
  try {
    await app.signIn(page, "oncall");
    await visit(page, "/runs");
    await expect(page.getByText("2 of 3 instances can be stopped now. Not ready: billing/dead-pod")).toBeVisible();

    await page.setViewportSize(PHONE);
    await page.getByRole("button", { name: "Kill switch" }).click();
    await expect(page.getByText("Affects 2 agents and 2 tool calls in flight.")).toBeVisible();
    await expectAccessible(page);
    await page.keyboard.type("Refunds are <b>wrong</b>");
    await page.getByRole("button", { name: "Halt now" }).click();
    expect(await aborted).toBe("kill_switch");
    await expect(page.getByText("Refunds are <b>wrong</b>")).toBeVisible();
    await expect(
      page.getByText(
        "1 of 3 instances confirmed stopped. Not known to have stopped: billing/dead-pod, support/stubborn.",
      ),
    ).toBeVisible();

    await page.getByRole("link", { name: "Receipt" }).click();
    const row = (text: string) =>
      page.getByRole("region", { name: "Instances under the halt" }).getByRole("row").filter({ hasText: text });
    await expect(row("stubborn")).toContainText("stopping");
    await expect(row("dead-pod")).toContainText("silent");
    await expectAccessible(page);
    stubbornTool.abort();
    await expect(row("stubborn")).toContainText("stopped");
    await expect(page.getByRole("row").filter({ hasText: "took effect" })).toContainText("send_email");
    await row("dead-pod").getByRole("button", { name: "Retire" }).click();
    await page.getByLabel("Reason").fill("The node was drained");
    await page.keyboard.press("Enter");
    await expect(page.getByText("2 of 2 instances confirmed stopped.")).toBeVisible();

    await page.getByRole("button", { name: "Resume" }).click();
    await page.getByLabel("Reason").fill("Support was never at fault");
    await page.getByLabel("Who resumes").selectOption("support");
    await page.getByRole("button", { name: "Release" }).click();
    await expect(page.getByText("Resumed: support.")).toBeVisible();
    expect([(await support.observe("go")).outcome, (await billing.observe("go")).outcome]).toEqual(["proceed", "halt"]);
  } finally {
    stubbornTool.abort();
    await Promise.all(clients.map((client) => client.close()));
  }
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
