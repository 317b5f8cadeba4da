import { TOTP } from "otpauth";
import { describe, expect, onTestFinished, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "@/lib/base/time";
import { Api } from "@/lib/testing/api";
import { startIdentityProvider } from "@/lib/testing/identity-provider";
import { testServer } from "@/lib/testing/server";
import { startSlack } from "@/lib/testing/slack";
import { soon } from "@/lib/testing/soon";
import { resetPassword } from "../change-password";
import { findOpenInvitation, inviteFirstAdmin } from "../invitations";
import { LAPSE_AFTER_DAYS } from "../lapse";
import { addSecondFactor } from "../second-factor";
import { rightsOfGroups } from "./groups";

const PASSWORD = "a long enough password";
const GRANTS = {
  platform: { role: "admin" },
  staff: { role: "viewer" },
  billing: { role: "oncall", tags: ["billing"] },
  search: { role: "oncall", tags: ["search"], readsContent: false },
};

async function setUp(options?, env = {}) {
  const provider = await startIdentityProvider(GRANTS, options);
  onTestFinished(provider.close);
  const server = await testServer({ env: { ...provider.env, ...env } });
  provider.admit(server.url);
  return { ...server, provider };
}

/** Keeps cookies, and follows no redirect by itself. */
function newBrowser(url) {
  const cookies = new Map();
  async function go(address, body?) {
    const response = await fetch(new URL(address, url), {
      method: body ? "POST" : "GET",
      body: body instanceof URLSearchParams ? body : body && JSON.stringify(body),
      headers: { cookie: [...cookies].map((pair) => pair.join("=")).join("; ") },
      redirect: "manual",
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(...cookie.match(/^([^=]+)=([^;]*)/).slice(1));
    return response;
  }
  const follow = async (response) => go(new URL(response.headers.get("location"), response.url));
  /** As far as the address by which the provider sends the browser back. */
  async function visitProvider(user, path = "/auth/sso", body = {}) {
    const form = await follow(await go((await (await go(path, body)).json()).url));
    return (await follow(await go(form.url, new URLSearchParams({ user })))).headers.get("location");
  }
  return {
    go,
    visitProvider,
    async signOn(...args) {
      const response = await go(await visitProvider(...args));
      return response.headers.get("location") ?? (await response.text()).match(/role="alert">([^<]*)/)[1];
    },
    me: async () => (await go("/v1/me")).json(),
  };
}

test("groups give a role and teams at each sign-in, and nobody else gets in", async () => {
  const { url, provider, admin, core, entries } = await setUp();
  const signOn = async (claims, ...args) => {
    provider.users.set("u1", { email: "Kim@Example.com", ...claims });
    const browser = newBrowser(url);
    return { browser, said: await browser.signOn("u1", ...args) };
  };
  expect((await signOn({})).said).toMatch(/sent no list of groups.*no_groups_claim/);
  expect((await signOn({ groups: ["everyone", "constructor"] })).said).toMatch(/in no group that has a role/);
  expect((await signOn({ groups: ["platform"], email_verified: false })).said).toMatch(/email_not_verified/);
  expect((await signOn({ groups: ["platform"], email: undefined })).said).toMatch(/no_email/);
  expect(await newBrowser(url).signOn("stranger")).toMatch(/access_denied/);
  expect(await core.db.person.count()).toBe(1);

  const { path } = await inviteFirstAdmin(core);
  const first = await signOn({ groups: ["platform"] }, "/auth/sso", { next: "/halts?a=b" });
  expect(first.said).toBe(`${url}/halts?a=b`);
  expect(await first.browser.me()).toEqual({ kind: "person", name: "kim@example.com", role: "admin" });
  const tokenFor = async (name, role) =>
    new Api(url, (await (await first.browser.go("/v1/tokens", { name, role })).json()).token);
  const [own, script, pager] = [
    await tokenFor("kim@example.com", "admin"),
    await tokenFor("script", "admin"),
    await tokenFor("pager", "oncall"),
  ];
  const { expiresAt } = await core.db.session.findFirst();
  expect(Math.round((expiresAt - Date.now()) / 3_600_000)).toBe(12);
  expect(await core.db.account.findFirst()).toMatchObject({ accessToken: null, idToken: null, password: null });

  // A provider that stops sending groups takes nothing away.
  for (const groups of [undefined, null, [{ id: 1 }]])
    expect((await signOn({ groups })).said).toMatch(/no_groups_claim/);
  for (const api of [own, script]) expect(await api.ok("GET", "/v1/me")).toMatchObject({ role: "admin" });
  expect(await first.browser.me()).toMatchObject({ role: "admin" });

  // The provider's id is the person, whatever their email has become.
  const second = await signOn({ groups: "billing", email: "new@example.com" }, "/auth/sso", { next: "//example.com" });
  expect(second.said).toBe(`${url}/`);
  const demoted = { kind: "person", name: "kim@example.com", role: "oncall", tags: ["billing"] };
  expect([await first.browser.me(), await own.ok("GET", "/v1/me")]).toEqual([demoted, demoted]);
  expect((await script.request("GET", "/v1/me")).status).toBe(401);
  expect(await findOpenInvitation(core.db, path.split("/").at(-1), core.now())).toBe(null);

  expect((await signOn({ groups: [] })).said).toMatch(/no_group/);
  expect(await second.browser.me()).toMatchObject({ code: "unauthenticated" });
  expect(await own.ok("GET", "/v1/me")).toMatchObject({ role: "viewer", tags: [], readsContent: false });
  await pager.halt();
  const lead = await admin.addPerson("lead", "admin", { tags: ["search"] });
  const toldOf = async (caller) => (await caller.ok("GET", "/auth/ways-in")).people.map(({ name }) => name);
  expect([await toldOf(lead), await toldOf(pager)]).toEqual([["lead"], ["pager"]]);

  await signOn({ groups: ["billing"] });
  await signOn({ groups: ["billing"] });
  await admin.ok("PATCH", "/v1/people/kim@example.com", { disabled: true });
  expect((await signOn({ groups: ["platform"] })).said).toMatch(/person_disabled/);
  const changes = (await entries()).filter(({ leaf }) => leaf.actor === "system:single-sign-on");
  expect(changes.map(({ leaf: { kind, facts } }) => [kind, facts.role, facts.tags])).toEqual([
    ["person.created", "admin", undefined],
    ["person.changed", "oncall", ["billing"]],
    ["token.revoked", undefined, undefined],
    ["person.changed", "viewer", []],
    ["person.changed", "oncall", ["billing"]],
  ]);
  expect(await entries("person.signed_in")).toHaveLength(4);
});

test("no sign-in takes over another person, and a person can move their own to the provider", async () => {
  const { url, provider, admin, core, entries } = await setUp({ inIdToken: true });
  const [kim, person] = [newBrowser(url), { email: "kim@example.com", password: PASSWORD }];
  const { path } = await admin.ok("POST", "/v1/invitations", { role: "admin" });
  await kim.go("/auth/join", { invitation: path.split("/").at(-1), name: "kim", ...person });
  const holder = await admin.addPerson("pager@example.com", "viewer");
  const user = (id, email) => provider.users.set(id, { email, email_verified: true, groups: ["billing"] });
  user("kim", person.email);
  user("twin", person.email);
  user("pager", "pager@example.com");
  user("lee", "lee@example.com");
  const pager = newBrowser(url);
  await pager.signOn("pager");
  expect(await pager.me()).toMatchObject({ name: "pager@example.com (2)", role: "oncall" });
  expect(await holder.ok("GET", "/v1/me")).toMatchObject({ name: "pager@example.com", role: "viewer" });
  const signedIn = async () => {
    const browser = newBrowser(url);
    await browser.go("/auth/sign-in", person);
    return browser;
  };
  expect(await (await signedIn()).signOn("kim")).toMatch(/email_taken/);

  const moving = ["/auth/sso/move", { currentPassword: PASSWORD }];
  expect((await kim.go(moving[0], { currentPassword: "wrong" })).status).toBe(403);
  expect(await (await signedIn()).signOn("lee", ...moving)).toMatch(/other_email/);
  const { secret } = await (await kim.go("/auth/second-factor/secret", {})).json();
  const code = new TOTP({ secret }).generate();
  const [recoveryCode] = await core.writer.write((tx) => addSecondFactor(core, tx, "kim", secret, code));
  const refusalOf = async (code?) => (await (await kim.go(moving[0], { ...moving[1], code })).json()).code;
  expect([await refusalOf(), await refusalOf("nonsense"), await refusalOf(code)]).toEqual([
    "code_needed",
    "wrong_code",
    "wrong_code",
  ]);
  expect(await kim.signOn("kim", moving[0], { ...moving[1], code: recoveryCode })).toBe(`${url}/account`);
  expect(await entries("person.second_factor_removed")).toMatchObject([{ leaf: { actor: "person:kim" } }]);
  expect(await kim.me()).toMatchObject({ name: "kim", role: "oncall", tags: ["billing"] });
  expect((await newBrowser(url).go("/auth/sign-in", person)).status).toBe(401);
  expect(await newBrowser(url).signOn("twin")).toMatch(/email_taken/);

  // An answer works only in the browser that asked, and only once.
  const [lee, other] = [newBrowser(url), newBrowser(url)];
  const answer = await lee.visitProvider("lee");
  await other.go("/auth/sso", {});
  const statuses = [(await other.go(answer)).status, (await lee.go(answer)).status, (await lee.go(answer)).status];
  expect(statuses).toEqual([403, 303, 403]);

  await resetPassword(core, "local:test", "kim", PASSWORD);
  expect(await (await signedIn()).me()).toMatchObject({ name: "kim" });
  expect(await newBrowser(url).signOn("kim")).toMatch(/email_taken/);
});

test("while the provider is down a core starts, and sign-ins, tokens and /emergency halt without asking it", async () => {
  const { url, provider, store } = await setUp();
  provider.users.set("u1", { email: "kim@example.com", groups: ["platform"] });
  const browser = newBrowser(url);
  await browser.signOn("u1");

  Object.assign(provider.state, { isUp: false, requests: 0 });
  const second = await testServer({ store, env: provider.env });
  await second.admin.halt();
  expect((await browser.go(`${second.url}/v1/halts`, { scope: { kind: "fleet" }, reason: "Cookie" })).status).toBe(200);
  const form = new URLSearchParams({ token: second.admin.secret, reason: "Token" });
  expect(await (await newBrowser(second.url).go("/emergency", form)).text()).toContain("The halt is in force");
  expect(provider.state.requests).toBe(0);

  const begin = () => new Api(second.url).request("POST", "/auth/sso", {});
  expect((await begin()).body).toMatchObject({ status: 502, detail: expect.stringContaining("/emergency") });
  provider.state.isUp = true;
  expect((await begin()).body.url).toContain(provider.url);
});

test("someone who no longer signs in can only halt, by token or from Slack, until they do", async () => {
  const slack = await startSlack();
  onTestFinished(slack.close);
  const { url, provider, admin, clock } = await setUp({}, slack.env);
  provider.users.set("u1", { email: "kim@example.com", groups: ["platform"] });
  const browser = newBrowser(url);
  await browser.signOn("u1");
  const made = await browser.go("/v1/tokens", { name: "kim@example.com", role: "admin" });
  const kim = new Api(url, (await made.json()).token);
  await soon(() => slack.sockets.size).toBe(1);
  await slack.command("Ukim", `link ${(await (await browser.go("/auth/slack-code", {})).json()).code}`);
  clock.offsetMs += LAPSE_AFTER_DAYS * DAY_MS - MINUTE_MS;
  const calendar = (await kim.ok("GET", "/v1/drill-schedules")).calendarUrl.slice(url.length);

  clock.offsetMs += 2 * MINUTE_MS;
  provider.state.isUp = false;
  const { id } = await kim.halt();
  for (const path of ["/v1/status", `/v1/halts/${id}`]) await kim.ok("GET", path);
  const form = new URLSearchParams({ token: kim.secret, reason: "Token" });
  expect(await (await newBrowser(url).go("/emergency", form)).text()).toContain("The halt is in force");
  expect(await slack.command("Ukim", "halt fleet From Slack")).toContain("is in force");
  expect(await (await slack.click("Ukim", { action_id: "approve", value: "any" })).answer).toContain("can only halt");
  const release = ["POST", `/v1/halts/${id}/release`, { reason: "Mended" }];
  const minting = ["POST", "/v1/tokens", { name: "script", role: "admin" }];
  for (const request of [release, minting, ...["/v1/me", "/v1/runs", calendar].map((path) => ["GET", path])])
    expect((await kim.request(...request)).body).toMatchObject({ status: 403, code: "sign_in_lapsed" });
  await admin.ok("GET", "/v1/runs");

  provider.state.isUp = true;
  await newBrowser(url).signOn("u1");
  await kim.ok(...release);
});

test("a wrong client secret is named, and lets nobody in", async () => {
  const { url, provider, core } = await setUp({}, { CHECKSIX_OIDC_CLIENT_SECRET: "wrong" });
  provider.users.set("u1", { email: "kim@example.com", groups: ["platform"] });
  expect(await newBrowser(url).signOn("u1")).toMatch(/check CHECKSIX_OIDC_CLIENT_SECRET/);
  expect(await core.db.session.count()).toBe(0);
});

test("wrong settings are named at start", async () => {
  const env = {
    CHECKSIX_OIDC_ISSUER: "http://127.0.0.1:1",
    CHECKSIX_OIDC_CLIENT_ID: "a",
    CHECKSIX_OIDC_CLIENT_SECRET: "b",
  };
  for (const [wrong, message] of [
    [{ CHECKSIX_OIDC_CLIENT_SECRET: "" }, /CHECKSIX_OIDC_CLIENT_SECRET: is required/],
    [{ CHECKSIX_OIDC_ISSUER: "http://id.invalid" }, /must be an https/],
    [{ CHECKSIX_OIDC_GROUPS: "platform=admin" }, /CHECKSIX_OIDC_GROUPS: must be JSON/],
    [{ CHECKSIX_OIDC_GROUPS: '{"a": {"role": "oncall", "tag": "billing"}}' }, /CHECKSIX_OIDC_GROUPS\.a.*tag/],
  ])
    await expect(testServer({ env: { ...env, ...wrong } })).rejects.toThrow(message);
});

describe("two groups never add up to more than either gives", () => {
  const grants = new Map(Object.entries({ ...GRANTS, blind: { role: "oncall", readsContent: false } }));
  test.for([
    [["staff", "billing"], "oncall", ["billing"], true],
    [["billing", "search"], "oncall", ["billing", "search"], false],
    [["billing", "blind"], "oncall", null, false],
    [["search", "staff"], "oncall", ["search"], false],
    [["search", "platform"], "admin", null, true],
  ])("%j", ([groups, role, tags, readsContent]) => {
    expect(rightsOfGroups(grants, groups)).toEqual({ role, tags, readsContent });
  });
});
