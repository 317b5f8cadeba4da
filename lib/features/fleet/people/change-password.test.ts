import { expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { MAX_ATTEMPTS } from "./attempts";
import { resetPassword } from "./change-password";
import { PASSWORD_LINK_LIFE_MS } from "./password-link";

const [email, OLD, NEW] = ["kim@example.com", "the old long password", "the new long password"];
const cookieOf = ({ headers }) => ({ cookie: headers.getSetCookie()[0].split(";")[0] });

async function setUp(dialect?) {
  const server = await testServer({ dialect });
  const [browser, { path }] = [
    new Api(server.url),
    await server.admin.ok("POST", "/v1/invitations", { role: "viewer" }),
  ];
  const joining = { invitation: path.split("/").at(-1), name: "kim", email, password: OLD };
  const here = cookieOf(await browser.request("POST", "/auth/join", joining));
  return {
    ...server,
    here,
    signIn: (password) => browser.request("POST", "/auth/sign-in", { email, password }),
    statusOf: async (cookie) => (await browser.request("GET", "/v1/me", undefined, cookie)).status,
    linkFrom: async (admin) => (await admin.ok("POST", "/v1/people/kim/password-link")).path.split("/").at(-1),
    redeem: async (link) => (await browser.request("POST", "/auth/new-password", { link, password: NEW })).status,
    change: (currentPassword, newPassword) =>
      browser.request("POST", "/auth/password", { currentPassword, newPassword }, here),
  };
}

test.each(ROUTINE_DIALECTS)("on %s, a new password ends the old one and every other sign-in", async (dialect) => {
  const { here, signIn, statusOf, change, entries } = await setUp(dialect);
  const elsewhere = cookieOf(await signIn(OLD));
  expect((await change(OLD, "short")).body).toMatchObject({ status: 400, path: "newPassword" });
  expect((await change(OLD, NEW)).status).toBe(200);
  expect([await statusOf(here), await statusOf(elsewhere)]).toEqual([200, 401]);
  expect([(await signIn(OLD)).status, (await signIn(NEW)).status]).toEqual([401, 200]);
  expect(await entries("person.password_changed")).toMatchObject([{ leaf: { actor: "person:kim" } }]);
});

test("an admin's link sets a new password once, ends the sign-ins, and is no invitation", async () => {
  const { admin, here, signIn, statusOf, linkFrom, redeem, entries } = await setUp();
  const [earlier, link] = [await linkFrom(admin), await linkFrom(admin)];
  const { path } = await admin.ok("POST", "/v1/invitations", { role: "viewer" });
  const joining = { invitation: link, name: "eve", email: "eve@example.com", password: NEW };
  expect((await admin.request("POST", "/auth/join", joining)).status).toBe(404);
  expect([await redeem(earlier), await redeem(path.split("/").at(-1)), await statusOf(here)]).toEqual([404, 404, 200]);
  expect([await redeem(link), await redeem(link), await statusOf(here)]).toEqual([200, 404, 401]);
  expect([(await signIn(OLD)).status, (await signIn(NEW)).status]).toEqual([401, 200]);
  expect((await entries("person.password_link_made"))[1].leaf).toMatchObject({
    actor: "person:admin",
    facts: { person: "kim" },
  });
});

test("a password link ends with its day, its maker's role or its person, and only the fleet's admins make one", async () => {
  const { admin, clock, linkFrom, redeem } = await setUp();
  const refusal = async (caller, name) => (await caller.request("POST", `/v1/people/${name}/password-link`)).body.code;
  const old = await linkFrom(admin);
  clock.offsetMs += PASSWORD_LINK_LIFE_MS;
  expect(await redeem(old)).toBe(404);

  const eve = await admin.addPerson("eve", "admin");
  const ofEve = await linkFrom(eve);
  for (const name of ["eve", "kim"]) await admin.ok("PATCH", `/v1/people/${name}`, { tags: ["red"] });
  expect([await redeem(ofEve), await refusal(eve, "kim")]).toEqual([404, "forbidden"]);

  const last = await linkFrom(admin);
  await admin.ok("PATCH", "/v1/people/kim", { disabled: true });
  expect(await redeem(last)).toBe(404);
  const refusals = await Promise.all(["kim", "eve", "admin", "nobody"].map((name) => refusal(admin, name)));
  expect(refusals).toEqual(["no_sign_in", "no_sign_in", "own_account", "unknown_person"]);
});

test("a password link does not outlive a new password, nor come back with a person who is enabled again", async () => {
  const { admin, core, change, linkFrom, redeem } = await setUp();
  async function leaveAndReturn(leaving) {
    for (const body of [leaving, { disabled: false }]) await admin.ok("PATCH", "/v1/people/kim", body);
  }
  for (const happen of [
    () => change(OLD, NEW),
    () => resetPassword(core, "local:test", "kim", OLD),
    () => leaveAndReturn({ disabled: true }),
    () => leaveAndReturn({ retired: true }),
  ]) {
    const link = await linkFrom(admin);
    await happen();
    expect(await redeem(link)).toBe(404);
  }
});

test("it needs the current password, which can be guessed no faster than at sign-in", async () => {
  const { admin, change } = await setUp();
  for (let count = 0; count < MAX_ATTEMPTS.emailFromAddress; count++)
    expect((await change("a guess", NEW)).body).toMatchObject({ status: 403, code: "wrong_password" });
  expect((await change(OLD, NEW)).status).toBe(429);
  const { body } = await admin.request("POST", "/auth/password", { currentPassword: OLD, newPassword: NEW });
  expect(body.code).toBe("no_sign_in");
});
