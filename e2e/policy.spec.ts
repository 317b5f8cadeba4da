import { expect, expectAccessible, test, visit } from "./support/fixtures";

test("an admin takes a suggestion, backtests a draft, saves over another edit, and rolls back", async ({
  app,
  page,
}) => {
  const ada = await app.admin.addAgent("ada", { maxCycles: 50 });
  for (const page of [1, 2, 3]) await ada.decide("search", { run: "long", args: { page } });
  const inForce = () => app.admin.ok("GET", "/v1/agents/ada/policy");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await app.signIn(page);
  await visit(page, "/policy?agent=ada");

  await button("Suggest a policy").click();
  await button("Put it in the draft").click();
  await expect(page.getByLabel("Calls a minute: search")).toHaveValue("10");
  await page.getByLabel("Dollars a run").pressSequentially("0.05");
  await page.getByLabel("Cycles", { exact: true }).fill("2");
  await expect(page.getByLabel("Unsaved changes")).toContainText("usd: 0.05");

  await page.getByRole("link", { name: "the fleet's", exact: true }).click();
  await expect(page.getByLabel("Cycles", { exact: true })).toHaveValue("");
  await page.getByLabel("Policy of").selectOption({ label: "ada" });
  await expect(page.getByText("Your earlier draft was kept")).toBeVisible();
  await expect(page.getByLabel("Dollars a run")).toHaveValue("0.05");

  await button("Run backtest").click();
  await page.getByText("Would newly stop").and(page.locator("summary")).click({ timeout: 30_000 });
  await expect(page.getByRole("link", { name: "long" })).toBeVisible();
  await expectAccessible(page);

  await button("Text").click();
  const editor = page.getByLabel("Policy text");
  const text = await editor.inputValue();
  await editor.fill(`mood: watch\n${text}`);
  await expect(page.getByLabel("Faults")).toHaveText('line 1: mood: is not a known field. Did you mean "mode"?');
  await expect(button("Save as version 2")).toBeDisabled();
  await editor.fill(text);

  await app.admin.ok("PUT", "/v1/agents/ada/policy", { maxCycles: 50, storedContent: "masked" });
  await button("Move my changes onto it").click();
  await page.getByLabel("Note").fill("Two searches are enough");
  await button("Save as version 3").click();
  await expect(page.getByText("Version 3 is saved")).toBeVisible();
  expect(await inForce()).toMatchObject({ policy: { maxCycles: 2, storedContent: "masked", tools: { search: {} } } });
  await expect(page.getByText("Two searches are enough")).toBeVisible();

  await button("Roll back to version 1").click();
  await expect(page.getByLabel("Changes of version 1")).toContainText("maxCycles: 50");
  await button("Roll back").click();
  await expect(editor).toHaveValue("maxCycles: 50\n");
  await button("Roll back to version 0").click();
  await button("Roll back").click();
  await expect(page.getByText("restoring version 0")).toBeVisible();
  expect((await inForce()).policy).toEqual({});
});

test("an agent's own list shows what it keeps from the fleet, and lifts an approval only when told to", async ({
  app,
  page,
}) => {
  const tools = { "refund*": { approval: "person", ratePerMinute: 5 }, search: {} };
  await app.admin.ok("PUT", "/v1/policy", { tools });
  const ada = await app.admin.addAgent("ada", { tools: { refund: {}, "*_order": {} } });
  await app.signIn(page);
  await visit(page, "/policy?agent=ada");

  await expect(page.getByText("Inherited: a person’s approval, 5 calls a minute")).toBeVisible();
  await expect(page.getByRole("list", { name: "Inherited demands" })).toContainText("refund*: a person’s approval");
  await expect(page.getByLabel("Approval: refund")).toBeChecked();
  await page.getByLabel("Approval: refund").uncheck();
  await expect(page.getByLabel("Unsaved changes")).toContainText("approval: none");
  await expectAccessible(page);
  await page.getByRole("button", { name: "Save as version 2" }).click();
  await expect(page.getByText("Version 2 is saved")).toBeVisible();
  expect([(await ada.decide("refund")).outcome, (await ada.decide("refund_order")).outcome]).toEqual([
    "proceed",
    "hold",
  ]);
});

test("a schema keeps every digit through a link, the form, the text, a save and the history", async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada");
  const patch = '{"tools":{"ban":{"schema":{"properties":{"user":{"enum":[1234567890123456701]}}}}}}';
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await app.signIn(page);
  await visit(page, `/policy?agent=ada&patch=${encodeURIComponent(patch)}`);
  await page.getByLabel("Cycles", { exact: true }).fill("7");
  await button("Save as version 1").click();
  await expect(page.getByText("Version 1 is saved")).toBeVisible();

  await visit(page, "/policy?agent=ada");
  await button("Text").click();
  await button("Show as JSON").click();
  const editor = page.getByLabel("Policy text");
  await editor.fill((await editor.inputValue()).replace("1234567890123456701", "$&, 1234567890123456703"));
  await button("Save as version 2").click();
  await button("Diff of version 2").click();
  await expect(page.getByLabel("Changes of version 2")).toContainText("1234567890123456703");
  const outcomes = [];
  for (const user of [1234567890123456701n, 1234567890123456702n, 1234567890123456703n])
    outcomes.push((await ada.decide("ban", { run: String(user), args: { user } })).outcome);
  expect(outcomes).toEqual(["proceed", "halt", "proceed"]);
});

test("an admin keeps one of the rules that were drafted from good runs", async ({ app, page }) => {
  const shop = await app.admin.addAgent("shop");
  for (const run of ["A1", "B2", "C3"]) {
    const lookup = await shop.decide("get_order", { run, args: { order_id: run } });
    await shop.act(lookup.id, { run, output: { status: "delivered" } });
    await shop.act((await shop.decide("refund", { run, args: { order_id: run } })).id, { run });
  }
  await app.signIn(page);
  await visit(page, "/policy?agent=shop");

  await page.getByRole("button", { name: "Suggest a policy" }).click();
  const drafted = page.getByLabel("Suggested rules").getByRole("listitem").filter({ hasText: "status is delivered" });
  await expect(drafted).toContainText("Before refund. Kept by 3 calls in 3 conversations.");
  await expect(drafted).toContainText("c.output.status == 'delivered'");
  await page.getByLabel("only once for each order_id").uncheck();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Take only the rules" }).click();
  await page.getByRole("button", { name: "Save as version" }).click();
  await expect(page.getByText(/Version \d is saved/)).toBeVisible();
  const { policy } = await app.admin.ok("GET", "/v1/agents/shop/policy");
  expect(policy).toEqual({ rules: [expect.objectContaining({ name: "order-id-delivered", action: "shadow" })] });
});
