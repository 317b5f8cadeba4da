import { expect, expectAccessible, test, visit } from "./support/fixtures";

/** `refund` is held, and any tool that is not listed is flagged. */
const POLICY = { tools: { refund: { approval: "person" }, lookup: {} }, checks: { "allow-list": "flag" } };

test("an operator takes back slips, keeps their place, and follows each trail to its end", async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada", POLICY);
  const clean = await ada.decide("lookup", { run: "clean" });
  const steps = [];
  for (const [run, tool] of ["email", "email", "print", "upload"].entries())
    steps.push(await ada.decide(tool, { run: `task-${run}` }));
  await app.signIn(page, "operator", "kim");
  await visit(page, "/reviews");
  const press = (key: string) => page.keyboard.press(key);
  const link = (name: string) => page.getByRole("link", { name, exact: true });
  const item = page.getByRole("article", { name: "Review" });
  const showing = (tool: string) => expect(item.getByRole("heading").first()).toContainText(tool);
  const waiting = (flags: number) => expect(page.getByText(`and ${flags} flags waiting`)).toBeVisible();
  const row = (tool: string) =>
    page.getByRole("list", { name: "Queue" }).getByRole("listitem").filter({ hasText: tool });
  const undo = page.getByRole("button", { name: "Undo" });

  await test.step("a label is undone, even after a visit to a run", async () => {
    await expect(page.getByRole("region", { name: "Runs with this flag" }).getByRole("link")).toHaveText([
      "task-1",
      "task-0",
    ]);
    await press("f");
    await showing("print");
    await press("o");
    await expect(link("Review the flag")).toHaveAttribute("href", `/reviews?item=${steps[2].review}`);
    await page.goBack();
    await showing("print");
    await waiting(2);
    await press("u");
    await showing("email");
    await waiting(3);
    await expect(item).toContainText("kim reopened it");
  });

  await test.step("so is a bulk action, apart from what a colleague has corrected", async () => {
    for (const key of ["X", "b", "Tab", "Enter"]) await press(key);
    await expect(row("upload")).toContainText("false alarm");
    await app.admin.ok("PUT", `/v1/reviews/${steps[3].review}/label`, { label: "confirmed" });
    await expect(row("upload")).toContainText("confirmed");
    await undo.click();
    await expect(page.getByText("2 done, and 1 left unchanged.")).toBeVisible();
    await waiting(2);
    await row("upload").getByRole("button").click();
    await expect(item.getByRole("status")).toContainText("confirmed by setup");
    await expectAccessible(page);
    await press("R");
    await waiting(3);
    await expect(row("upload").getByRole("checkbox")).toBeEnabled();
  });

  await test.step("after a filter is chosen, keys are the queue's", async () => {
    await page.getByLabel("Check", { exact: true }).focus();
    await page.getByLabel("Check", { exact: true }).selectOption("allow-list");
    await showing("email");
    await press("c");
    await showing("print");
    await expect(page).toHaveURL("/reviews?check=allow-list");
  });

  await test.step("a step with no review opens no other", async () => {
    await page.goto(`/reviews?step=${clean.seq}`);
    await expect(page.getByText(`Entry ${clean.seq} has no review`)).toBeVisible();
    await expect(item).toHaveCount(0);
    await page.goto(`/reviews?step=${steps[3].seq}`);
    await showing("upload");
  });

  await test.step("the run list says what stops each run now", async () => {
    const held = await ada.decide("refund", { run: "paying" });
    await app.admin.ok("POST", "/v1/halts", { scope: { kind: "run", agent: "ada", run: "task-2" }, reason: "Odd" });
    await visit(page, "/runs");
    await expect(page.getByRole("row", { name: /task-2/ })).toContainText(/halted.*Kill switch/);
    await link("paying").click();
    await expect(link("Go to the hold")).toHaveAttribute("href", `/reviews?item=${held.review}`);
    await app.admin.ok("POST", `/v1/reviews/${held.review}/decision`, { decision: "approve" });
    await page.goBack();
    await expect(page.getByRole("row", { name: /paying/ })).toContainText("approved");
  });

  await test.step("calibration leads to the findings that it counted", async () => {
    await link("Calibration").click();
    await page
      .getByRole("row", { name: /^approval/ })
      .locator("[href*='action=stopped']")
      .click();
    await expect(page.getByLabel("Action")).toHaveValue("stopped");
    await link("See the review of the hold").click();
    await showing("refund");
  });

  await test.step("the guard shows no result beside an error", async () => {
    await visit(page, "/guard");
    await page.getByRole("button", { name: "Run the guard" }).click();
    await expect(page.getByText("OODA_INVERSION_SUSPECTED")).toBeVisible();
    await page.getByLabel("Peer influence").fill("2");
    await expect(page.getByText("Nothing judged yet")).toBeVisible();
  });
});
