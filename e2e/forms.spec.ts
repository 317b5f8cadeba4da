// What the shared components do for every screen, each tried on one.
import { expect, expectAccessible, hydrated, PHONE, test, visit } from "./support/fixtures";

test.use({ timezoneId: "Asia/Kolkata" });

const buttonIn = (scope, name) => scope.getByRole("button", { name, exact: true });
const isAction = (request) => "next-action" in request.headers();

/** Words that are spread over two lines, and names that are cut short. */
const brokenText = (page) =>
  page.getByRole("main").evaluate((main) => {
    const broken = [...main.querySelectorAll("bdi")].filter(
      (name) => name.scrollWidth > name.clientWidth + 1 || name.scrollHeight > name.clientHeight + 1,
    );
    const found = broken.map((name) => name.textContent);
    const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      for (const { 0: word, index } of walker.currentNode.data.matchAll(/\w{2,20}/g)) {
        const range = document.createRange();
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + word.length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) found.push(word);
      }
    }
    return found;
  });

test("forms survive slips and a cut network, and screens stay true and readable", async ({ app, page }) => {
  const dialog = page.getByRole("dialog");
  const agent = await app.admin.addAgent("refunds-worker", undefined, ["payments-eu"]);
  await app.signIn(page, "admin", "kim");
  await page.clock.install();

  await test.step("two quick clicks make one token, and Escape does not lose it", async () => {
    let sent = 0;
    page.on("request", (request) => {
      if (isAction(request)) sent++;
    });
    await visit(page, "/account");
    await buttonIn(page, "Make a token").click();
    await buttonIn(dialog, "Make it").evaluate((button) => [button.click(), button.click()]);
    const token = dialog.getByRole("figure", { name: "Token" });
    await expect(token).toBeVisible();
    for (let presses = 0; presses < 3; presses++) {
      await page.keyboard.press("Escape");
      await expect(dialog.getByText("Escape would lose")).toBeVisible();
    }
    await page.mouse.click(5, 500);
    await expect(token).toBeVisible();
    await buttonIn(dialog, "Close").click();
    await expect(buttonIn(page, "Revoke")).toHaveCount(1);
    expect(sent).toBe(1);
  });

  await test.step("a refusal stands beside its field, in the label's words", async () => {
    await page.getByRole("link", { name: "Drills" }).click();
    await buttonIn(page, "Schedule drills").click();
    await expect(dialog.getByLabel("Time zone")).toHaveValue("Asia/Kolkata");
    await dialog.getByLabel("Time zone").selectOption("Europe/Kyiv");
    const first = dialog.getByLabel("First drill");
    await first.fill("20270-01-01T10:00");
    expect(await first.evaluate((input) => input.checkValidity())).toBe(false);
    await first.fill("2001-01-01T10:00");
    await buttonIn(dialog, "Schedule").click();
    await expect(dialog.getByRole("alert")).toHaveText("First drill must be in the future in Europe/Kyiv.");
    await expect(first).toBeFocused();
    await expect(first).toHaveAccessibleDescription(/^First drill must be/);
    await first.fill("2099-01-01T10:00");
  });

  await test.step("with no answer, the form says that it does not know, and can be sent again", async () => {
    const swallowed = page.waitForRequest(isAction);
    let isCut = true;
    await page.route("**/drills", (route) => (isCut ? undefined : route.continue()));
    await buttonIn(dialog, "Schedule").click();
    await swallowed;
    await page.clock.fastForward(16_000);
    await expect(dialog.getByRole("alert")).toContainText("Whether this took effect is not known");
    isCut = false;
    await buttonIn(dialog, "Schedule").dblclick();
    await expect(dialog).toBeHidden();
    expect((await app.admin.ok("GET", "/v1/drill-schedules")).schedules).toMatchObject([{ timeZone: "Europe/Kyiv" }]);
  });

  await test.step("an open tab follows a change of role, and says who has what it lost", async () => {
    await page.getByRole("link", { name: "People" }).click();
    await expect(buttonIn(page, "Invite someone")).toBeVisible();
    await app.admin.ok("PATCH", "/v1/people/kim", { role: "viewer" });
    await expect(page.getByText("That page needs the admin role, and yours is viewer.")).toBeVisible();
    await expect(buttonIn(page, "Kill switch")).toBeDisabled();
    await buttonIn(page, "Kill switch").click({ force: true });
    await expect(page.locator(":popover-open")).toContainText("This needs the operator role, and yours is viewer.");
    await page.keyboard.press("Escape");
    await app.admin.ok("PATCH", "/v1/people/kim", { role: "oncall" });
    await expect(buttonIn(page, "Kill switch")).toBeEnabled();
  });

  const replicas = ["x2k4p", "q9m7c"].map((suffix) => `refunds-worker-7d9f8b6c5d-${suffix}`);
  for (const instance of replicas) await agent.decide("refund", { instance });
  const live = await agent.listen(`/v1/signal?instance=${replicas[0]}`);
  async function answerProbe() {
    const { id } = live.events.findLast(({ event }) => event === "probe").data;
    await agent.ok("POST", `/v1/probes/${id}/ack`, { instance: replicas[0] });
  }
  await expect(answerProbe).toPass();
  const halt = await app.admin.halt({ kind: "tag", tag: "payments-eu" }, "Refunds go out twice");

  await test.step("on a phone, replicas can be told apart, and only a silent one can be retired", async () => {
    await page.setViewportSize(PHONE);
    await visit(page, `/halts?before=${halt.seq}`);
    await expect(page.getByText("There are no more on this page")).toBeVisible();
    await page.getByRole("link", { name: "Go to the first page" }).click();
    const toReceipt = page.getByRole("region", { name: "Halts" }).getByRole("link", { name: /payments-eu/ });
    await expect(toReceipt).toBeVisible();
    expect(await brokenText(page)).toEqual([]);
    await toReceipt.click();
    const rows = page.getByRole("region", { name: "Instances under the halt" }).getByRole("row");
    await expect(buttonIn(rows.filter({ hasText: replicas[1] }), "Retire")).toBeVisible();
    await expect(rows.getByText("A tool may be running.", { exact: true })).toHaveCount(2);
    await expect(async () => {
      await answerProbe();
      expect(await rows.filter({ hasText: replicas[0] }).innerText()).not.toContain("Retire");
    }).toPass();
    expect(await brokenText(page)).toEqual([]);
    await expectAccessible(page);
  });

  await test.step("times take the same room before and after they become local", async () => {
    let release;
    const released = new Promise((resolve) => {
      release = resolve;
    });
    await page.route("**/_next/**/*.js", (route) => released.then(() => route.continue()));
    await page.reload({ waitUntil: "commit" });
    await page.getByRole("heading", { name: "On the record" }).waitFor();
    const widths = () => page.locator("time").evaluateAll((all) => all.map(({ offsetWidth }) => offsetWidth));
    const before = await widths();
    release();
    await hydrated(page);
    await expect(page.getByText(/UTC\+05:30/)).toBeVisible();
    expect(await widths()).toEqual(before);
  });
});
