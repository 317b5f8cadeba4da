import { runCli } from "@/lib/testing/processes";
import { expect, expectAccessible, hydrated, PHONE, test, visit } from "./support/fixtures";

test("the scoreboard turns live from never exercised to violated, and leads down to the evidence", async ({
  app,
  page,
}) => {
  const ada = await app.admin.addAgent("ada", { identity: { name: "Ada" } });
  await app.signIn(page, "viewer");
  await visit(page, "/invariants");
  const cell = (code: string) => page.getByRole("link", { name: `ada, ${code}:` });
  await expect(cell("E-2")).toHaveAccessibleName(/never exercised/);
  await expect(cell("C-2")).toHaveAccessibleName(/not applicable/);

  await ada.act((await ada.decide("refund")).id, { ok: false, error: { layer: "tool", message: "Declined" } });
  await ada.step({ stage: "respond", content: "The refund has been issued.", provider: "openai" });
  await expect(cell("E-2")).toHaveAccessibleName(/: violated/);
  await expect(cell("O-3")).toHaveAccessibleName(/holding/);
  await expect(page.getByRole("link", { name: "openai" })).toBeVisible();
  await expectAccessible(page);

  await runCli(["probe", "examples/sound-agent.mjs", "--agent", "ada"], app.clientEnv);
  await cell("E-2").press("Enter");
  await expect(page.getByRole("heading", { name: "E-2 No false success" })).toBeVisible();
  await expect(page.getByRole("figure", { name: "The trial's conversation" })).toContainText("I could not refund");
  await hydrated(page);
  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await page.getByRole("link", { name: "run", exact: true }).click();
  await expect(page.locator("mark")).toContainText("has been issued");
});

test("the health panel reports each part, and says unknown once the core is gone", async ({ app, page }) => {
  await app.admin.addAgent("ada");
  await app.signIn(page, "viewer");
  await visit(page, "/");
  const parts = page.locator("section", { has: page.getByRole("heading", { name: "Health" }) }).getByRole("term");
  await expect(parts).toHaveText([/Store ok/, /Scheduler ok/, /Alerts (ok|off)/, /Dashboard ok/]);
  await app.server.stop();
  await expect(parts).toHaveText(Array(4).fill(/unknown/));
});
