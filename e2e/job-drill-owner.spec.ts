import { readFileSync, writeFileSync } from "node:fs";
import { DateTime } from "luxon";
import { runCli } from "@/lib/testing/processes";
import { busyAgent } from "./support/busy-agent";
import { expect, expectAccessible, test, visit } from "./support/fixtures";

const TIME_ZONE = "America/New_York";

test.use({ timezoneId: TIME_ZONE });

test("a drill owner schedules next quarter's drill, runs one now, and hands over a report that an auditor verifies", {
  tag: "@long",
}, async ({ app, page }) => {
  await app.signIn(page, "oncall", "olga");
  const agent = await busyAgent(app, "billing", { heedsSignal: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await visit(page, "/drills");
  await expect(page.getByText("The kill switch has never been proven")).toBeVisible();

  await test.step("schedule next quarter's drill", async () => {
    await button("Schedule drills").click();
    await expect(page.getByText("Affects 1 agent")).toBeVisible();
    await expectAccessible(page);
    await button("Schedule").click();
    const due = page.getByRole("status").filter({ hasText: "next drill is due" }).locator("time");
    const dueAt = DateTime.fromISO(await due.getAttribute("datetime"), { zone: TIME_ZONE });
    expect(dueAt.hasSame(DateTime.now().setZone(TIME_ZONE).plus({ quarters: 1 }), "quarter")).toBe(true);
    expect(dueAt.toFormat("cccc HH:mm")).toBe("Tuesday 10:00");
    await expect(due).toHaveAttribute("title", dueAt.toUTC().toFormat("yyyy-MM-dd HH:mm:ss 'UTC'"));
  });

  await test.step("run one now", async () => {
    await button("Run a drill now").click();
    await page.getByLabel("Deadline in seconds").fill("60");
    await button("Start the drill").click();
    await expect(page.getByText("Every instance in scope stopped within the deadline")).toBeVisible();
    await expect(page.getByRole("region", { name: "slowest instances" })).toContainText("billing-1");
    await expect(page.locator(".recharts-line-curve")).toBeAttached();
    await agent.finish();
    expect(agent.calls).toHaveLength(1);

    await button("Sign off").click();
    await page.getByLabel("Note").fill("<b>Read</b> and agreed");
    await button("Sign it off").click();
    await expect(page.getByRole("listitem").filter({ hasText: "olga signed off" })).toContainText(
      "<b>Read</b> and agreed",
    );
    await expectAccessible(page);
  });

  await test.step("the auditor verifies it, with no server", async () => {
    const downloading = page.waitForEvent("download");
    await page.getByRole("link", { name: "Evidence", exact: true }).click();
    const file = await (await downloading).path();
    await app.server.stop();
    const key = (await runCli(["ledger", "key"], app.store.env)).stdout.trim();
    const verify = (path: string) => runCli(["ledger", "verify", path, "--key", key]);
    const { code, stdout } = await verify(file);
    expect(code).toBe(0);
    expect(stdout).toMatch(/drill\.ended .*"state":"passed"/);
    expect(stdout).toContain("drill.signed_off person:olga");

    const forged = test.info().outputPath("forged.json");
    writeFileSync(forged, readFileSync(file, "utf8").replaceAll("passed", "failed"));
    expect((await verify(forged)).code).toBe(1);
  });
});
