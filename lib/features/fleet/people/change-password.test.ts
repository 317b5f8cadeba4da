import { expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { MAX_ATTEMPTS } from "./attempts";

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
    change: (currentPassword, newPassword) =>
      browser.request("POST", "/auth/password", { currentPassword, newPassword }, here),
  };
}

test.each(DIALECTS)("on %s, a new password ends the old one and every other sign-in", async (dialect) => {
  const { here, signIn, statusOf, change, entries } = await setUp(dialect);
  const elsewhere = cookieOf(await signIn(OLD));
  expect((await change(OLD, "short")).body).toMatchObject({ status: 400, path: "newPassword" });
  expect((await change(OLD, NEW)).status).toBe(200);
  expect([await statusOf(here), await statusOf(elsewhere)]).toEqual([200, 401]);
  expect([(await signIn(OLD)).status, (await signIn(NEW)).status]).toEqual([401, 200]);
  expect(await entries("person.password_changed")).toMatchObject([{ leaf: { actor: "person:kim" } }]);
});

test("it needs the current password, which can be guessed no faster than at sign-in", async () => {
  const { admin, change } = await setUp();
  for (let count = 0; count < MAX_ATTEMPTS.emailFromAddress; count++)
    expect((await change("a guess", NEW)).body).toMatchObject({ status: 403, code: "wrong_password" });
  expect((await change(OLD, NEW)).status).toBe(429);
  const { body } = await admin.request("POST", "/auth/password", { currentPassword: OLD, newPassword: NEW });
  expect(body.code).toBe("no_sign_in");
});
