import { readdirSync } from "node:fs";
import { twoTeams } from "@/lib/testing/two-teams";
import { expect, expectAccessible, test, visit } from "./support/fixtures";

test("every page shows a team's on-call their own part, without content", { tag: "@postgresql" }, async ({
  app,
  page,
}) => {
  const { red, redChild, drill, halts } = await twoTeams(app.admin, `${app.url}/livez`);
  await app.signIn(page, "oncall", "pat", { tags: ["red"], readsContent: false });
  const pages = readdirSync("app/(dashboard)", { recursive: true })
    .filter((file) => file.endsWith("page.tsx") && !file.includes("["))
    .map((file) => `/${file.replace(/\/?page\.tsx$/, "")}`);
  const details = [
    `/agents/${red.name}`,
    `/runs/${redChild.seq}`,
    `/runs/${redChild.seq}/task`,
    `/ledger/${redChild.seq}`,
    `/peers/contests/${red.contest.id}`,
    `/drills/${drill.id}`,
    `/halts/${halts.ofFleet.id}`,
    `/halts/${halts.acrossHandoff.id}`,
  ];
  for (const path of [...pages, ...details]) {
    const html = await (await page.request.get(path)).text();
    expect(html, path).toContain("red-bot");
    expect(html, path).not.toMatch(/blue|CUSTOMER/);
  }

  await visit(page, `/reviews?item=${red.held.review}`);
  await expect(page.getByText("Your role does not read content.").first()).toBeVisible();
  await expect(page.getByRole("button", { name: "Approve" })).toBeDisabled();
  // Three halts bear on the team, and the fleet's admin made each.
  await expect(page.getByRole("link", { name: "Receipt" })).toHaveCount(3);
  await expect(page.getByRole("button", { name: "Resume", disabled: true })).toHaveCount(3);
  await page.getByRole("button", { name: "Kill switch" }).click();
  await expect(page.getByLabel("Scope").locator("option")).toHaveText(["Tag: red", "Agent: red-bot"]);
  await expectAccessible(page);
  await page.goto("/alerts/deliveries");
  await expect(page.getByText("That page needs a role with no limits")).toBeVisible();

  await app.signIn(page, "admin", "lee", { tags: ["red"] });
  await visit(page, "/people");
  await page.getByRole("row", { name: /^pat/ }).getByRole("button", { name: "Change role" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Teams").fill("red, blue");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toContainText("holds over agents tagged red");
  await dialog.getByLabel("Teams").fill("red");
  await dialog.getByLabel("Reads prompts").check();
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("row", { name: /^pat/ })).not.toContainText("no content");
});
