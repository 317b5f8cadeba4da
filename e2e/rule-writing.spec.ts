import { startUpstream } from "@/lib/testing/ways-in/upstream";
import { expect, expectAccessible, hydrated, PHONE, test, visit } from "./support/fixtures";

test("an admin writes a rule against a step, sees what it would have stopped, and saves it", async ({ app, page }) => {
  const model = await startUpstream(() => ({ text: '{"reason": "They said yes.", "answer": "yes"}' }));
  await model.attach(app.admin);
  const agreed = {
    name: "agreed",
    tools: ["refund"],
    ask: "Has the customer agreed?",
    upstream: "openai",
    model: "gpt-4o",
  };
  const ada = await app.admin.addAgent("ada", { rules: [agreed] });
  async function refund(run: string, status: string, usd: number) {
    const lookUp = await ada.decide("get_order", { run, args: { id: run } });
    await ada.act(lookUp.id, { run, output: { id: run, status } });
    return { runId: lookUp.seq, ...(await ada.decide("refund", { run, args: { order: run, usd } })) };
  }
  await refund("first", "delivered", 500);
  const wrong = await refund("second", "pending", 20);
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await app.signIn(page);

  await visit(page, `/runs/${wrong.runId}`);
  await expect(page.getByText(/Asked agreed: gpt-4o said yes \(\d+ tokens, \$/)).toContainText("They said yes.");
  await button(`Details of entry ${wrong.seq}`).click();
  await page.getByRole("link", { name: "Write a rule against this" }).click();
  await expect(page.getByText("The step that you came from still passes.")).toBeVisible({ timeout: 30_000 });
  await hydrated(page);

  await button("Only while").click();
  const blank = (label: string) => page.getByRole("form", { name: "A new rule" }).getByLabel(label, { exact: true });
  const offered = (label: string) =>
    blank(label).evaluate((input: HTMLInputElement) => [...(input.list?.options ?? [])].map(({ value }) => value));
  await expect(blank("Tool")).toHaveValue("refund");
  await blank("In the latest result of").fill("get_order");
  expect(await offered("The field")).toEqual(["id", "status"]);
  await blank("The field").fill("status");
  expect(await offered("Has the value")).toEqual(["delivered", "pending"]);
  await blank("Has the value").fill("delivered");
  await blank("For the same argument").fill("order");
  await blank("Its name in the earlier call").fill("id");
  await button("Add to the draft").click();
  await expect(page.getByText("is caught by rule:refund-only-while (deny)")).toBeVisible();
  const stopped = page.getByRole("list", { name: "Steps that it objects to" }).getByRole("listitem");
  await expect(stopped).toHaveText([/"order":"second"/]);

  const expression = page.getByLabel("Must be true", { exact: true });
  const written = await expression.inputValue();
  await expression.fill(`${written}\n&& arg.usd <= 100`);
  await expect(page.getByText('Line 4, column 4: "arg" is not a variable. Did you mean "args"?')).toBeVisible();
  await expect(button("Save as version 2")).toBeDisabled();
  await expression.fill(`${written}\n&& args.u`);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" <= 100");
  await expect(expression).toHaveValue(`${written}\n&& args.usd <= 100`);
  await expect(stopped).toHaveCount(2);
  await page.setViewportSize(PHONE);
  await expectAccessible(page);

  await button("Save as version 2").click();
  await expect(page.getByText("Version 2 is saved")).toBeVisible();
  expect([(await refund("third", "pending", 20)).outcome, (await refund("last", "delivered", 20)).outcome]).toEqual([
    "deny",
    "proceed",
  ]);

  const { seq } = await ada.step({ run: "last", stage: "respond", content: "Go away." });
  const { id } = (await app.admin.ok("POST", "/v1/reviews", { seq })) as { id: string };
  await visit(page, `/reviews?item=${id}`);
  await page.getByRole("link", { name: "Write a rule against this" }).click();
  await blank("Question").fill("Is it polite?");
  await button("Add to the draft").click();
  await expect(page.getByLabel("Responses")).toBeChecked();
  await expect(page.getByText("The replay cannot tell for the step that you came from.")).toBeVisible();
  model.close();
});
