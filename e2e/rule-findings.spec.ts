import { expect, expectAccessible, test, visit } from "./support/fixtures";

test("a broken rule says which part was false, and leads to the earlier call and to its own settings", async ({
  app,
  page,
}) => {
  const rule = {
    name: "delivered-only",
    tools: ["return_order"],
    require: "calls.exists(c, c.tool == 'get_order' && c.output.id == args.order && c.output.status == 'delivered')",
    message: "Only a delivered order can be returned.",
  };
  const ada = await app.admin.addAgent("ada", { rules: [rule] });
  const turn = (run: string) => ({ run, conversation: "chat", args: { order: "A" } });
  const lookUp = await ada.decide("get_order", turn("turn-1"));
  await ada.act(lookUp.id, { run: "turn-1", output: { id: "A", status: "pending" } });
  await ada.decide("return_order", turn("turn-2"));
  await app.signIn(page);

  await visit(page, "/findings?check=rule:delivered-only");
  await page.getByRole("link", { name: "turn-2" }).click();
  await expect(page.getByRole("heading", { name: /turn-2/ })).toBeVisible();
  await expect(page.getByText("c.output.status == 'delivered'", { exact: true })).toBeVisible();
  await expect(page.getByText('c.output.status was "pending"')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("link", { name: `get_order #${lookUp.seq}` }).click();
  await expect(page.getByRole("heading", { name: /turn-1/ })).toBeVisible();

  await visit(page, "/calibration?agent=ada");
  await expect(page.getByRole("link", { name: "Loosen rule:delivered-only" })).toBeVisible();
  await page.getByRole("link", { name: "Loosen rule:delivered-only" }).click();
  await page.getByRole("button", { name: "Add a tripwire", exact: true }).click();
  const tripwire = page.getByRole("group", { name: /^Tripwire / });
  await tripwire.getByLabel("Check").selectOption("rule:delivered-only");
  await expect(tripwire).toContainText("from the rule delivered-only");
  await page.getByRole("button", { name: "Save as version 2", exact: true }).click();
  await expect(page.getByText("Version 2 is saved")).toBeVisible();
  expect((await ada.decide("return_order", turn("turn-3"))).findings).toMatchObject([{ action: "shadow" }]);
});
