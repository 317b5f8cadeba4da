import { constants, getPriority } from "node:os";
import { expect, test, visit } from "./support/fixtures";

const pidsOf = (server) => [...server.output.stderr.matchAll(/"dashboardPid":(\d+)/g)].map(([, pid]) => Number(pid));

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("a dashboard that hangs or dies costs agents nothing, and the kill switch on an open page still works", {
  tag: "@own-processes",
}, async ({ app, page }) => {
  const ada = await app.admin.addAgent("ada");
  const signal = await ada.listen("/v1/signal?instance=one");
  await app.signIn(page);
  await visit(page, "/runs");

  const [hung] = pidsOf(app.server);
  expect(getPriority(hung)).toBeGreaterThanOrEqual(constants.priority.PRIORITY_BELOW_NORMAL);
  process.kill(hung, "SIGSTOP");
  for (let count = 0; count < 20; count++) expect((await ada.observe(`Note ${count}.`)).outcome).toBe("proceed");
  expect((await ada.request("GET", "/healthz")).status).toBe(200);
  await page.getByRole("button", { name: "Kill switch" }).click();
  await page.getByRole("dialog").getByLabel("Reason").fill("With the dashboard frozen");
  await page.keyboard.press("Enter");
  await expect.poll(() => signal.events.findLast(({ event }) => event === "state").data.halts).toHaveLength(1);
  await expect(page.getByText("has not updated since")).toBeVisible();

  // The core notices the hang by itself.
  await expect.poll(() => pidsOf(app.server), { timeout: 90_000 }).toHaveLength(2);
  await expect(page.getByRole("link", { name: "run", exact: true })).toBeVisible();

  process.kill(pidsOf(app.server)[1], "SIGKILL");
  expect((await ada.observe("Still answered.")).reason).toBe("kill_switch");
  await expect.poll(() => pidsOf(app.server)).toHaveLength(3);
  await expect.poll(async () => (await page.request.get("/runs")).status(), { timeout: 90_000 }).toBe(200);
  expect(signal.closed).toBe(false);
  // A broken dashboard pages nobody: the only alerts are about the halt.
  const alerts = JSON.stringify(await app.admin.ok("GET", "/v1/alerts")).match(/"kind":"\w+"/g);
  expect(alerts.filter((kind) => !/halt|instance_not_stopped/.test(kind))).toEqual([]);

  await app.server.stop("SIGKILL");
  await expect(page.getByText("Connection to Checksix lost")).toBeVisible();
  await expect(page).toHaveTitle(/^UNKNOWN/);
  await expect.poll(() => isAlive(pidsOf(app.server)[2])).toBe(false);
});
