import { Webhook } from "standardwebhooks";
import { startReceiver } from "@/lib/testing/receiver";
import { expect, expectAccessible, test, visit } from "./support/fixtures";

test("an admin adds a webhook, is told of a mistyped tag, tests it, and sees a halt delivered", async ({
  app,
  page,
}) => {
  const receiver = await startReceiver();
  await app.admin.addAgent("refunds", undefined, ["billing"]);
  await app.signIn(page);
  await visit(page, "/alerts/destinations");
  await page.getByRole("button", { name: "Add a destination" }).click();
  await page.getByLabel("Type").selectOption("Signed webhook");
  await page.getByLabel("Name").fill("ops");
  await page.getByLabel("Address").fill(`${receiver.url}/hidden-path`);
  await page.getByLabel("Agent tags").fill("Billing, future");
  await expect(page.getByText('No agent has the tag "Billing". Did you mean "billing"?')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Use it" }).click();
  await expect(page.getByLabel("Agent tags")).toHaveValue("billing, future");
  await page.getByRole("button", { name: "Add it" }).click();
  const secret = await page.getByText(/^whsec_/).innerText();
  await page.getByRole("button", { name: "Close" }).click();
  const row = page.getByRole("row", { name: /^ops/ });
  await expect(row).toContainText('No agent has the tag "future".');
  await app.admin.addAgent("newcomer", undefined, ["future"]);
  await expect(row).not.toContainText("No agent has");

  await page.getByRole("button", { name: "Test", exact: true }).click();
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The destination took it: HTTP 200.")).toBeVisible();
  const [{ text, headers }] = receiver.requests;
  expect(new Webhook(secret).verify(text, headers as Record<string, string>)).toMatchObject({ data: { kind: "test" } });
  await visit(page, "/alerts/destinations");
  expect(await page.content()).not.toMatch(/whsec_|hidden-path/);
  await expectAccessible(page);

  await page.getByRole("link", { name: "Delivery log" }).click();
  await app.admin.halt({ kind: "fleet" }, "<i>A bad deploy</i>");
  await expect(page.getByRole("row", { name: "<i>A bad deploy</i>" })).toContainText("delivered");
  await page.getByRole("link", { name: "Halt", exact: true }).click();
  await expect(page.getByRole("heading", { name: "Halt of the fleet" })).toBeVisible();
  receiver.close();
});
