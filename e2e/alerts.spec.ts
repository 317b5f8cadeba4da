import { Webhook } from "standardwebhooks";
import { startReceiver } from "@/lib/testing/receiver";
import { expect, expectAccessible, test, visit } from "./support/fixtures";

test("an admin adds a webhook, tests it, and sees a halt delivered", async ({ app, page }) => {
  const receiver = await startReceiver();
  await app.signIn(page);
  await visit(page, "/alerts/destinations");
  await page.getByRole("button", { name: "Add a destination" }).click();
  await page.getByLabel("Type").selectOption("Signed webhook");
  await page.getByLabel("Name").fill("ops");
  await page.getByLabel("Address").fill(`${receiver.url}/hidden-path`);
  await page.getByRole("button", { name: "Add it" }).click();
  const secret = await page.getByText(/^whsec_/).innerText();
  await page.getByRole("button", { name: "Close" }).click();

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
  receiver.close();
});
