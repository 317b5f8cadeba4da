import { startUpstream, wholeOf } from "@/lib/testing/ways-in/upstream";
import { expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

test("a turn shows its conversation's totals and estimates, and a halt of it covers the rest", async ({
  app,
  page,
}) => {
  const upstream = await startUpstream();
  await upstream.attach(app.admin);
  const agent = await app.admin.addAgent("support", { budget: { tokens: 1000, usd: 0.5 } });
  upstream.script.push({ text: "It left on Monday." }, wholeOf({ choices: [{ message: { content: "By Friday." } }] }));
  const messages = [];
  for (const content of ["Where is my parcel?", "When will it come?", "Thank you."]) {
    messages.push({ role: "user", content });
    const { choices } = await agent.ok("POST", "/proxy/openai/v1/chat/completions", { model: "gpt-4o", messages });
    messages.push(choices[0].message);
  }
  await upstream.close();

  await app.signIn(page);
  await visit(page, "/runs");
  await page
    .getByRole("row")
    .filter({ hasText: /about \d+/ })
    .getByRole("link", { name: /turn_/ })
    .click();
  await expect(page.getByText("a conversation of 3 turns")).toBeVisible();
  await expect(page.getByText(/2\d\d in the conversation, of 1,000/)).toBeVisible();
  await expect(page.getByText("estimated: the provider did not report it")).toBeVisible();
  await expectAccessible(page);

  await page.getByRole("button", { name: /Halt (this|the) run/ }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("2 other turns of the same conversation");
  const run = (await page.getByRole("heading", { level: 1, includeHidden: true }).textContent()).match(/turn_\w+/)[0];
  await page.keyboard.press("Escape");
  await app.admin.halt({ kind: "run", agent: agent.name, run });
  await page.setViewportSize(PHONE);
  await page.getByRole("link", { name: "Previous turn" }).click();
  await expect(page.getByText("Where is my parcel?")).toBeVisible();
  await expect(page.getByText("The kill switch covers this run.")).toBeVisible();
  await expectAccessible(page);
});
