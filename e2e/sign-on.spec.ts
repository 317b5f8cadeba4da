import { TOTP } from "otpauth";
import { startIdentityProvider } from "@/lib/testing/identity-provider";
import { startSlack } from "@/lib/testing/slack";
import { test as base, expect, expectAccessible, hydrated, PASSWORD, PHONE, visit } from "./support/fixtures";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  outside: async ({}, use) => {
    const provider = await startIdentityProvider({ "billing-oncall": { role: "oncall", tags: ["billing"] } });
    const slack = await startSlack();
    await use({ provider, slack });
    provider.close();
    slack.close();
  },
  settings: ({ outside: { provider, slack } }, use) => use({ ...provider.env, ...slack.env }),
});

const buttonIn = (place, name) => place.getByRole("button", { name, exact: true });

test("one team's on-call signs in through OIDC, sees and halts only that team, and is refused the rest", async ({
  app,
  page,
  outside: { provider, slack },
}) => {
  provider.admit(app.url);
  provider.users.set("olga", { email: "olga@example.com", groups: ["everyone", "billing-oncall"] });
  provider.users.set("guest", { email: "guest@example.com", groups: ["everyone"] });
  const ours = await app.admin.addAgent("refund-bot", undefined, ["billing"]);
  const theirs = await app.admin.addAgent("crawler", undefined, ["search"]);
  await ours.observe("Our customer's words.");
  const { seq } = await theirs.observe("Their customer's words.");
  async function signOn(user) {
    await visit(page, "/agents");
    await buttonIn(page, "Use single sign-on").click();
    await page.getByLabel("User").fill(user);
    await buttonIn(page, "Continue").click();
  }

  await signOn("guest");
  await expect(page.getByRole("alert")).toContainText("guest@example.com is in no group that has a role here");
  await page.context().clearCookies();
  await signOn("olga");
  await page.waitForURL("/agents");
  await hydrated(page);
  await expect(page.getByRole("link", { name: "refund-bot", exact: true })).toBeVisible();
  expect(await page.content()).not.toContain("crawler");

  // From here on, nothing needs the provider.
  provider.state.isUp = false;
  await buttonIn(page, "Kill switch").click();
  await expect(page.getByRole("dialog").getByRole("option")).toHaveText(["Tag: billing", "Agent: refund-bot"]);
  await page.getByLabel("Reason").fill("Refunds look wrong");
  await buttonIn(page, "Halt now").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  const outcomes = async () => [(await ours.observe("go")).outcome, (await theirs.observe("go")).outcome];
  expect(await outcomes()).toEqual(["halt", "proceed"]);

  const statusOfHalt = async (scope) =>
    (await page.request.post("/v1/halts", { data: { scope, reason: "No" } })).status();
  const scopes = [{ kind: "fleet" }, { kind: "tag", tag: "search" }, { kind: "agent", agent: "crawler" }];
  expect(await Promise.all(scopes.map(statusOfHalt))).toEqual([403, 404, 404]);
  for (const path of ["/agents/crawler", `/runs/${seq}`, `/ledger/${seq}`]) {
    await page.goto(path);
    await expect(page.getByRole("heading", { name: "Not found" })).toBeVisible();
  }
  await page.goto("/people");
  await expect(page.getByText("That page needs the admin role")).toBeVisible();

  await visit(page, "/account");
  await buttonIn(page, "Link Slack").click();
  const command = await page.getByRole("figure", { name: "Slack command" }).locator("pre").innerText();
  await slack.command("Uolga", command.replace("/checksix ", ""));
  await expect(page.getByText("In Slack, uolga acts as you.")).toBeVisible();
  expect(await slack.command("Uolga", "halt fleet Everything")).toMatch(/^Nothing was halted/);
  expect(await outcomes()).toEqual(["halt", "proceed"]);
});

test("an admin adds a Slack channel and a second factor, and then signs in with a recovery code", async ({
  app,
  page,
}) => {
  await app.signIn(page, "admin", "kim");
  await page.setViewportSize(PHONE);
  const dialog = page.getByRole("dialog");
  await visit(page, "/slack");
  await buttonIn(page, "Add a channel").click();
  await dialog.getByLabel("Channel", { exact: true }).fill("#approvals");
  await dialog.getByLabel("Send the flags").fill("injection, pii");
  await buttonIn(dialog, "Add it").click();
  await expect(page.getByRole("row", { name: /#approvals/ })).toContainText("delivered");
  const { channels } = await app.admin.ok("GET", "/v1/slack/channels");
  expect(channels).toMatchObject([{ holds: true, tags: [], flagChecks: ["injection", "pii"] }]);

  await visit(page, "/account");
  await buttonIn(page, "Add second factor").click();
  const textOf = (name) => dialog.getByRole("figure", { name }).locator("pre").innerText();
  await dialog.getByLabel("Code", { exact: true }).fill(new TOTP({ secret: await textOf("Secret") }).generate());
  await dialog.getByLabel("Current password").fill(PASSWORD);
  await expectAccessible(page);
  await buttonIn(dialog, "Turn it on").click();
  await expect(page.getByText("You have 10 recovery codes left.")).toBeVisible();
  const [recoveryCode] = (await textOf("Recovery codes")).split("\n");

  await page.context().clearCookies();
  await visit(page, "/people");
  await page.getByLabel("Email").fill("kim@example.com");
  await page.getByLabel("Password").fill(PASSWORD);
  await buttonIn(page, "Sign in").click();
  await page.getByLabel("Code").fill(recoveryCode);
  await buttonIn(page, "Sign in").click();
  await expect(page.getByRole("row", { name: /^kim/ })).toContainText("Password and code");
});
