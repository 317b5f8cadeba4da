import { TOTP } from "otpauth";
import { expect, test } from "vitest";
import { rotateSecret } from "@/lib/features/records/secret/rotate";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import { resetPassword } from "./change-password";

const KIM = { email: "kim@example.com", password: "a long enough password" };
const currentPassword = KIM.password;

async function setUp() {
  const server = await testServer();
  const { admin, core, url } = server;
  const browser = new Api(url);
  const { path } = await admin.ok("POST", "/v1/invitations", { role: "operator" });
  const { headers } = await browser.request("POST", "/auth/join", {
    invitation: path.split("/").at(-1),
    name: "kim",
    ...KIM,
  });
  const asKim = (method, path, body?) =>
    browser.request(method, path, body, { cookie: headers.getSetCookie()[0].split(";")[0] });
  const { secret, uri } = (await asKim("POST", "/auth/second-factor/secret")).body;
  const codeNow = () => new TOTP({ secret }).generate({ timestamp: core.now() });
  const enrol = (fields = {}) =>
    asKim("PUT", "/auth/second-factor", { currentPassword, secret, code: codeNow(), ...fields });
  const signIn = async (code?) => {
    const { status, body, headers } = await browser.request("POST", "/auth/sign-in", { ...KIM, code });
    expect(headers.has("set-cookie")).toBe(status === 200);
    return body.code ?? "signed in";
  };
  return { ...server, asKim, secret, uri, codeNow, enrol, signIn };
}

test("a password then needs a code, everywhere, and each code works once", async () => {
  const { core, url, clock, asKim, secret, uri, codeNow, enrol, signIn, entries } = await setUp();
  expect(uri).toMatch(new RegExp(`^otpauth://totp/Checksix:kim\\?.*secret=${secret}`));
  expect((await enrol({ currentPassword: "wrong" })).body.code).toBe("wrong_password");
  expect((await enrol({ code: "12345" })).body.code).toBe("wrong_code");
  await signIn();
  const { recoveryCodes } = (await enrol()).body;
  expect(await core.db.session.count()).toBe(1);
  const stored = JSON.stringify([await core.db.secondFactor.findMany(), await entries()]);
  for (const text of [secret, recoveryCodes[0].replaceAll("-", "")]) expect(stored).not.toContain(text);

  expect(await signIn()).toBe("code_needed");
  clock.offsetMs += 60_000;
  const code = codeNow();
  expect((await Promise.all([signIn(code), signIn(code)])).sort()).toEqual(["signed in", "wrong_code"]);
  const recovery = ` ${recoveryCodes[0].toUpperCase()}`;
  expect([await signIn(recovery), await signIn(recovery)]).toEqual(["signed in", "wrong_code"]);

  const emergency = async (code = "") =>
    (await fetch(`${url}/emergency`, { method: "POST", body: new URLSearchParams({ ...KIM, code, reason: "Now" }) }))
      .status;
  expect([await emergency(), await emergency(recoveryCodes[1])]).toEqual([403, 200]);
  await soon(async () => (await entries("person.recovery_code_used")).map(({ leaf }) => leaf.facts.left)).toEqual([
    9, 8,
  ]);

  const remove = async (code) => (await asKim("POST", "/auth/second-factor/removal", { currentPassword, code })).status;
  expect([await remove(""), await remove(recoveryCodes[2]), await signIn()]).toEqual([403, 200, "signed in"]);
});

test("codes survive a rotation of the secret, guesses are limited, and an admin lets a person back in", async () => {
  const { core, admin, clock, codeNow, enrol, signIn, entries } = await setUp();
  await enrol();
  const factor = await core.db.secondFactor.findFirst();
  await rotateSecret(core, "local:test", core.settings);
  await core.followKeys();
  await resetPassword(core, "local:test", "kim", KIM.password);
  clock.offsetMs += 60_000;
  expect(await signIn(codeNow())).toBe("signed in");

  for (let guess = 0; guess < 5; guess++) expect(await signIn(`guess ${guess}`)).toBe("wrong_code");
  clock.offsetMs += 60_000;
  expect(await signIn(codeNow())).toBe("too_many_attempts");

  const otherTeam = await admin.addPerson("lee", "admin", { tags: ["search"] });
  expect((await otherTeam.request("DELETE", "/v1/people/kim/second-factor")).status).toBe(404);
  await admin.ok("DELETE", "/v1/people/kim/second-factor");
  expect(await core.db.session.count()).toBe(0);
  expect(await signIn()).toBe("signed in");

  await core.writer.write(({ db }) => db.secondFactor.create({ data: factor }));
  await resetPassword(core, "local:test", "kim", KIM.password, { removeSecondFactor: true });
  const removals = await entries("person.second_factor_removed");
  expect(removals.map(({ leaf }) => leaf.actor)).toEqual(["person:admin", "local:test"]);
});
