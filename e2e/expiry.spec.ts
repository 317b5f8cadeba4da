import { DAY_MS } from "@/lib/base/time";
import { Api } from "@/lib/testing/api";
import { expect, hydrated, PASSWORD, test, visit } from "./support/fixtures";

test("as days pass, a key, an invitation, old content and a sign-in each end, and the screens say so", async ({
  app,
  page,
  warm,
}) => {
  const passTo = (day) => warm.setClock(day * DAY_MS);
  const dialog = page.getByRole("dialog");
  const button = (name) => page.getByRole("button", { name, exact: true });
  const ada = await app.admin.addAgent("ada");
  const old = await ada.observe("The parcel is for Zebulon.", { run: "old" });
  const invitation = await app.admin.ok("POST", "/v1/invitations", { role: "viewer", note: "For Lee" });
  await app.signIn(page, "admin", "kim");

  await test.step("a key, after its day", async () => {
    await visit(page, "/agents/ada");
    await button("Add a key").click();
    await dialog.getByLabel("Expires").selectOption("In a day");
    await dialog.locator("button[type=submit]").click();
    const [key] = /c6k_[\w-]+/.exec(await dialog.getByRole("figure").first().innerText());
    const holder = new Api(app.url, key);
    const signal = await holder.listen("/v1/signal?instance=one");
    expect(signal.status).toBe(200);
    await visit(page, "/agents/ada");
    const row = page.getByRole("row", { name: key.slice(-4) });
    await expect(row).not.toContainText("expired");
    await passTo(2);
    await expect(row).toContainText("expired");
    await expect.poll(() => signal.closed).toBe(true);
    expect((await holder.request("GET", "/v1/me")).body.detail).toMatch(/has expired/);
  });

  await test.step("an invitation, after a week, though its form was open", async () => {
    await visit(page, "/people");
    const row = page.getByRole("row", { name: "For Lee" });
    await expect(row).toBeVisible();
    const lee = await page.context().newPage();
    await visit(lee, invitation.path);
    await lee.getByLabel("Name").fill("lee");
    await lee.getByLabel("Email").fill("lee@example.com");
    await lee.getByLabel("Password").fill(PASSWORD);
    await passTo(8);
    await lee.getByRole("button", { name: "Create my sign-in" }).click();
    await expect(lee.getByRole("main").getByRole("alert")).toContainText("expired");
    await lee.reload();
    await expect(lee.getByRole("heading", { name: "This link no longer works" })).toBeVisible();
    await lee.close();
    await expect(row).toHaveCount(0);
  });

  await test.step("content, after the retention that an admin set", async () => {
    const young = await ada.observe("The parcel is for Yolanda.", { run: "young" });
    await visit(page, "/ledger");
    await button("Set the age").click();
    await dialog.getByLabel("Days to keep").fill("5");
    await button("Save").click();
    await expect(page.getByText("The content of runs is erased after 5 days.")).toBeVisible();
    // A core erases nothing by a clock that leapt while it ran.
    await app.restart();
    await visit(page, `/runs/${old.seq}`);
    await expect(page.getByText("The content was erased.")).toBeVisible();
    await expect(page.getByRole("main")).not.toContainText("Zebulon");
    await visit(page, `/ledger/${old.seq}`);
    await expect(page.getByText("Its proof leads to the root")).toBeVisible();
    await visit(page, `/runs/${young.seq}`);
    await expect(page.getByText("The parcel is for Yolanda.")).toBeVisible();
  });

  await test.step("a sign-in, after 30 days, under an open screen", async () => {
    await passTo(29);
    await visit(page, "/runs?agent=ada");
    await expect(page.getByRole("link", { name: "young" })).toBeVisible();
    await passTo(31);
    await expect(page.getByText("You are signed out, so this screen no longer updates.")).toBeVisible();
    await expect(page).toHaveTitle(/^UNKNOWN/);
    await page.getByRole("link", { name: "Sign in" }).click();
    await page.waitForURL(/sign-in/);
    await hydrated(page);
    await page.getByLabel("Email").fill("kim@example.com");
    await page.getByLabel("Password").fill(PASSWORD);
    await button("Sign in").click();
    await page.waitForURL("/runs?agent=ada");
    await expect(page.getByRole("link", { name: "young" })).toBeVisible();
  });
});
