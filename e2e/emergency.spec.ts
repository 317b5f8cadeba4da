import { expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

const haltsOf = async (app) => (await app.admin.ok("GET", "/v1/status")).halts;

test("a viewer halts with the on-call token, and neither reloading nor going back halts again", async ({
  app,
  page,
}) => {
  const pager = await app.admin.addPerson("pager", "oncall");
  await app.signIn(page, "viewer");
  await page.setViewportSize(PHONE);
  await page.goto("/emergency");
  await expectAccessible(page);
  await page.getByLabel("Reason").fill("It loops");
  await page.getByLabel("Token").fill(pager.secret);
  await page.getByRole("button", { name: "Halt now" }).click();
  await expect(page.getByRole("status")).toContainText("The halt is in force");

  await app.admin.release((await haltsOf(app))[0].id);
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("The halt was released");
  await page.goBack();
  await page.goForward();
  expect(await haltsOf(app)).toEqual([]);

  await app.admin.halt({ kind: "fleet" }, "Someone else's halt");
  await page.getByRole("button", { name: "Only show the state" }).click();
  await expect(page.getByText("Someone else's halt")).toBeVisible();
  await expect(page.getByText("Nothing was halted")).toBeHidden();
});

test("Halt now, pressed again after its answer was lost, makes one halt", async ({ app, page }) => {
  await app.signIn(page, "operator");
  await visit(page, "/runs");
  await page.route("/v1/halts", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByRole("button", { name: "Kill switch" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Reason").fill("It loops");
  await dialog.getByRole("button", { name: "Halt now" }).click();
  await expect(dialog.getByRole("alert")).toContainText("is not known");
  await dialog.getByRole("button", { name: "Halt now" }).click();
  await expect(dialog).toBeHidden();
  expect(await haltsOf(app)).toHaveLength(1);
});

test("the kill switch on a screen whose sign-in has lapsed asks for a token, and halts with it", async ({
  app,
  page,
}) => {
  const pager = await app.admin.addPerson("pager", "oncall");
  await app.signIn(page, "operator");
  await visit(page, "/runs");
  await page.context().clearCookies();
  await page.getByRole("button", { name: "Kill switch" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Reason").fill("It loops");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("Your sign-in has ended");
  await expectAccessible(page);
  await dialog.getByLabel("Token").fill(pager.secret);
  await page.keyboard.press("Enter");
  await expect(page.getByText("The halt is in force")).toBeVisible();
  expect(await haltsOf(app)).toMatchObject([{ actor: "person:pager", reason: "It loops" }]);
});
