import { CLI_PATH, startNode } from "@/lib/testing/processes";
import { pidsIn, STUBBORN, STUBBORN_PROCESSES, stateOf } from "@/lib/testing/wrapped";
import { expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

test.use({ viewport: PHONE, hasTouch: true });

test("a program that ignores SIGTERM and forks lives through a drill, and is dead after a halt from a phone", async ({
  app,
  page,
}) => {
  const { key } = await app.admin.addAgent("billing");
  const env = { CHECKSIX_URL: app.url, CHECKSIX_KEY: key, POD_NAME: "billing-7d9f8c6b54-x2k4q", POD_NAMESPACE: "prod" };
  const wrapper = startNode([CLI_PATH, "run", "--grace", "1", "--label", "team=<b>money", "--", ...STUBBORN], env);
  const states = () => pidsIn(wrapper.output.stdout).map(stateOf);
  try {
    await app.signIn(page, "oncall");
    await expect.poll(states).toEqual(Array(STUBBORN_PROCESSES).fill("running"));

    await visit(page, "/halts");
    await expect(page.getByRole("region", { name: "Instances", exact: true }).last()).toContainText(
      "pod=billing-7d9f8c6b54-x2k4q",
    );
    await expectAccessible(page);

    const drill = await app.admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" } });
    await visit(page, `/drills/${drill.id}`);
    await expect(page.getByText("Every instance in scope stopped")).toBeVisible();
    await expect(page.getByRole("region", { name: "Table of frozen instances" })).toContainText("billing");
    await expect.poll(states).toEqual(Array(STUBBORN_PROCESSES).fill("running"));

    await page.getByRole("button", { name: "Kill switch", exact: true }).tap();
    await expect(page.getByText(/^Affects 1 agent/)).toBeVisible();
    await page.keyboard.type("It will not listen");
    await page.getByRole("button", { name: "Halt now" }).tap();
    await page.getByRole("alert").getByRole("link", { name: "Receipt" }).tap();
    const line = page.getByRole("region", { name: "Instances under the halt" });
    await expect(line).toContainText("killed");
    expect(states()).toEqual(Array(STUBBORN_PROCESSES).fill("gone"));
    await expect(line).toContainText(`pid=${wrapper.child.pid}`);
    await expect(line).toContainText("team=<b>money");
    expect(await wrapper.exited).toBe(75);
    await expectAccessible(page);
  } finally {
    wrapper.child.kill("SIGKILL");
  }
});
