import { startReceiver } from "@/lib/testing/receiver";
import { expect, expectAccessible, test, visit } from "./support/fixtures";

test("an admin saves a tag's policy, sees where an agent's values come from, and retires it", async ({ app, page }) => {
  await app.admin.ok("PUT", "/v1/policy", { budget: { usd: 5 }, tools: { "*": {}, refund: { approval: "person" } } });
  await app.admin.ok("PUT", "/v1/tags/eu/policy", { maxCycles: 60, tools: { refund: {}, "read_*": {}, mail: {} } });
  await app.admin.ok("PUT", "/v1/tags/pay/policy", { tools: { refund: { ratePerMinute: 5 }, "read_*": {} } });
  await app.admin.addAgent("ada", { checks: { injection: "hold" } }, ["pay", "eu"]);
  await app.signIn(page);
  await visit(page, "/policy");

  await page.getByLabel("Policy of").selectOption({ label: "Tag: pay" });
  await expect(page.getByText("every agent tagged")).toBeVisible();
  await page.getByLabel("Cycles").fill("40");
  await page.getByRole("button", { name: "Save as version 2" }).click();
  await expect(page.getByText("Version 2 is saved")).toBeVisible();

  await page.getByLabel("Policy of").selectOption({ label: "ada" });
  const rows = page.getByRole("region", { name: "Effective policy" }).getByRole("row");
  for (const row of [
    /maxCycles\s*40\s*tag pay/,
    /budget.usd\s*5\s*the fleet/,
    /injection\s*hold\s*this agent/,
    /tag eu and tag pay/,
  ])
    await expect(rows.filter({ hasText: row })).toHaveCount(1);
  await expectAccessible(page);

  await visit(page, "/agents/ada");
  await page.getByRole("button", { name: "Retire", exact: true }).click();
  await page.getByLabel("Reason").fill("Replaced");
  await page.getByRole("button", { name: "Retire it" }).click();
  await expect(page.getByText("This agent is retired")).toBeVisible();
  await visit(page, "/agents?show=retired");
  await expect(page.getByRole("row", { name: /ada/ })).toContainText("retired");
});

test("an admin adds a feed, sees it fall behind, and mends its token", async ({ app, page }) => {
  const receiver = await startReceiver();
  receiver.answer = ({ headers }) => ({ status: headers.authorization === "Splunk right" ? 200 : 403 });
  try {
    await app.signIn(page);
    await visit(page, "/alerts/destinations");
    await page.getByRole("button", { name: "Add a destination" }).click();
    await page.getByLabel("Type").selectOption("feed");
    await page.getByLabel("Name").fill("Splunk");
    await page.getByLabel("Address").fill(receiver.url);
    await page.getByLabel("Headers").fill("Authorization: Splunk wrong");
    await page.getByLabel("Format").selectOption("splunk");
    await page.getByRole("button", { name: "Add it" }).click();
    await expect(page.getByText("It is added")).toBeVisible();
    await visit(page, "/alerts/destinations");

    const row = page.getByRole("row", { name: /Splunk/ });
    await expect(row).toContainText(/HTTP 403.*entries behind/);
    await row.getByRole("button", { name: "Headers" }).click();
    await page.getByRole("textbox", { name: "Headers" }).fill("Authorization: Splunk right");
    await page.getByRole("button", { name: "Replace them" }).click();
    await expect(row).toContainText("Up to date");
  } finally {
    receiver.close();
  }
});
