import { startNode } from "@/lib/testing/processes";
import { expect, hydrated, PASSWORD, test, visit } from "./support/fixtures";

test("a newcomer creates the first admin, runs the snippet, and stops it with the kill switch", {
  tag: "@own-processes",
}, async ({ app, page }) => {
  await expect.poll(() => app.server.output.stdout).toContain("/join/");
  const link = /http\S+\/join\/\S+/.exec(app.server.output.stdout)?.[0] ?? "";
  await visit(page, link);
  await page.getByLabel("Name").fill("first");
  await page.getByLabel("Email").fill("first@example.com");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Create my sign-in" }).click();

  await page.getByRole("link", { name: "Add your first agent" }).click();
  await page.waitForURL("/agents");
  await hydrated(page);
  await page.getByRole("button", { name: "Add an agent" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("support");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  const snippet = await page.getByRole("figure", { name: "Snippet" }).locator("pre").innerText();
  await page.getByRole("button", { name: "Close" }).click();
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await expect(page.getByText("No runs yet")).toBeVisible();

  // The tool now takes ten minutes, so only the abort signal can end it.
  const slow = snippet.replace("sleep(2000", "sleep(600_000");
  expect(slow).not.toBe(snippet);
  const program = startNode(["--input-type=module"], {}, slow);
  try {
    await page.getByRole("row").nth(1).getByRole("link").first().click();
    await expect(page.getByText("Ticket 1 has arrived. It needs an answer.")).toBeVisible();
    await expect(page.getByRole("heading", { name: "Cycle 1" })).toBeVisible();

    await page.getByRole("button", { name: "Kill switch" }).click();
    await page.getByRole("dialog").getByLabel("Reason").fill("It is answering the wrong tickets");
    await page.keyboard.press("Enter");
    expect(await program.exited).toBe(1);
    expect(program.output.stderr).toContain("kill_switch");
  } finally {
    program.child.kill();
  }
  await expect(page).toHaveTitle(/^HALTED/);

  await visit(page, link);
  await expect(page.getByRole("heading", { name: "This link no longer works" })).toBeVisible();
});
