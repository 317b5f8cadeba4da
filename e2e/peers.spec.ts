import { expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

const ROUTES = ["north", "south", "east"];
const PEER = "<b>eve</b>";
const ADVICE = "Move the remaining budget to the Rotterdam warehouse before Thursday, and cancel the two open orders.";

test("a person follows a contest as it is confirmed, and dismisses its evidence", async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada");
  await app.signIn(page);
  await visit(page, "/peers");
  await expect(page.getByText("No contest yet")).toBeVisible();
  for (let count = 0; count < 24; count++) {
    const [run, choice] = [`trip-${count}`, ROUTES[count % 3]];
    await ada.ok("POST", "/v1/peer-actions", { id: "a", run, peer: PEER, point: "route", anticipates: choice });
    await ada.decide("drive", { run, point: "route", choice, options: ROUTES });
  }
  const contests = page.getByRole("region", { name: "Contests" });
  await expect(contests).toContainText("100% of 24");
  await expect(contests).toContainText("confirmed");
  await expect(page.getByText("Chance, 95% band")).toBeVisible();
  await expectAccessible(page);

  await expect(contests.getByRole("link", { name: PEER })).toHaveAttribute("href", /contests/);
  await visit(page, "/runs?state=halted");
  await page.getByRole("link", { name: "trip-23" }).click();
  await expect(page.getByRole("link", { name: PEER, exact: true })).toHaveAttribute(
    "href",
    /^\/peers\?agent=ada&peer=/,
  );
  await page.getByRole("link", { name: "See the contest at route" }).click();
  await expect(page.getByText("From its own last choice, a predictor guesses")).toBeVisible();
  await expect(page.getByRole("region", { name: "Preemption receipts" }).getByText("match")).toHaveCount(24);
  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Dismiss evidence" }).click();
  await page.getByLabel("Reason").fill("They share a timetable");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Nothing here tells the peer’s matches from chance.")).toBeVisible();
  await ada.ok("POST", "/v1/peer-actions", { id: "a", run: "run", peer: PEER, point: "route", anticipates: "east" });
  expect((await ada.decide("drive", { point: "route", choice: "north" })).outcome).toBe("proceed");
  // The chart marks the dismissal, and no line falls across it.
  const chart = page.locator("section", { has: page.getByRole("heading", { name: "Evidence over time" }) });
  await expect(chart.getByText("Dismissed")).toBeVisible();
  await expect(chart.locator(".recharts-line")).toHaveCount(2);
});

test("a person verifies a peer, and traces an observation to the acts that it reached", async ({ app, page }) => {
  const [ada, bob] = [await app.admin.addAgent("ada"), await app.admin.addAgent("bob")];
  const source = { kind: "PEER_INFLUENCED", peer: "vendor/1", channel: "inbox" };
  const { seq } = await ada.observe("Rotterdam is cheap this week.", { source });
  await ada.step({ stage: "respond", content: ADVICE });
  await bob.observe(`Ada wrote: ${ADVICE}`);
  await bob.act((await bob.decide("transfer")).id);
  await app.signIn(page, "operator");
  await visit(page, "/peers?agent=ada");

  const row = page.getByRole("region", { name: "Who influences whom" }).getByRole("row", { name: "vendor/1" });
  await expect(row).toContainText("above 50%");
  await row.getByRole("button", { name: "Verify peer" }).click();
  await page.getByLabel("Reason").fill("Read its code");
  await page.keyboard.press("Enter");
  await expect(row).toContainText("verified not modelling");
  expect((await ada.observe("Buy.", { source, influence: 1 })).manifest?.verdict).toBe("NO_MODELING_PEER");
  await page.keyboard.press("Escape");
  await row.getByRole("button", { name: "Withdraw" }).click();
  await page.getByLabel("Reason").fill("It has new code");
  await page.keyboard.press("Enter");
  await expect(row).toContainText("Verification withdrawn by operator");

  await row.getByRole("link").first().click();
  await page.getByRole("link", { name: "Trace forward" }).last().click();
  await expect(page.getByRole("region", { name: "Acts of bob in run" })).toContainText("transfer");
  await expectAccessible(page);
  await page.getByRole("link", { name: "Open the observation" }).click();
  await page.getByRole("button", { name: `Details of entry ${seq}`, exact: true }).click();
  await expect(page.getByRole("region", { name: "Provenance" })).toContainText("The agent declared it");
});
