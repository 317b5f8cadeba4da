import { expect, expectAccessible, PASSWORD, PHONE, test, visit } from "./support/fixtures";

test("an admin takes over the on-call token before disabling its maker, makes a token, and changes and resets passwords", async ({
  app,
  page,
}) => {
  const eve = await app.admin.addPerson("eve", "admin");
  const [pager, script] = [await eve.addPerson("pager", "oncall"), await eve.addPerson("script", "admin")];
  await app.signIn(page, "admin", "kim");
  await page.setViewportSize(PHONE);
  await visit(page, "/people");
  const dialog = page.getByRole("dialog");
  await page.getByRole("row", { name: /^eve/ }).getByRole("button", { name: "Disable" }).click();
  const item = dialog.getByRole("listitem").filter({ hasText: "pager" });
  await expect(item).toContainText("Will end");
  await item.getByRole("button", { name: "Take over" }).click();
  await expect(item).toContainText("kim took it over");
  await expectAccessible(page);
  await dialog.getByRole("button", { name: "Disable them" }).click();
  await expect(dialog).toBeHidden();
  const statusOf = async (caller) => (await caller.request("GET", "/v1/me")).status;
  expect([await statusOf(pager), await statusOf(script)]).toEqual([200, 401]);

  await page.getByRole("button", { name: "Make a token" }).click();
  await dialog.getByLabel("Holder").selectOption("pager");
  await dialog.getByRole("button", { name: "Make it" }).click();
  await expect(dialog.getByText("It can halt and resume")).toContainText("pager, oncall");

  await visit(page, "/account");
  await page.getByRole("button", { name: "Change password" }).click();
  await dialog.getByLabel("Current password").fill(PASSWORD);
  await dialog.getByLabel("New password").fill("another long password");
  await dialog.getByLabel("Repeat it").fill("another long passwrod");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("differ");
  await expectAccessible(page);
  await dialog.getByLabel("Repeat it").fill("another long password");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("status")).toContainText("Your password is changed");
  const signIn = { email: "kim@example.com", password: "another long password" };
  expect((await app.admin.request("POST", "/auth/sign-in", signIn)).status).toBe(200);

  await app.signIn(page, "admin", "lee");
  await visit(page, "/people");
  await page.getByRole("row", { name: /^kim/ }).getByRole("button", { name: "Reset password" }).click();
  await dialog.getByRole("button", { name: "Make the link" }).click();
  await visit(page, await dialog.getByRole("figure").locator("pre").innerText());
  await page.getByLabel("New password").fill(PASSWORD);
  await page.getByRole("button", { name: "Set my password" }).click();
  await page.getByRole("link", { name: "Sign in" }).click();
  await expect(page.getByText("Forgot your password?")).toBeVisible();
  expect((await app.admin.request("POST", "/auth/sign-in", { ...signIn, password: PASSWORD })).status).toBe(200);
});
