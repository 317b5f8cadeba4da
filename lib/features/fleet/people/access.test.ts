import { describe, expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { runCli } from "@/lib/testing/processes";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { MAX_ATTEMPTS } from "./attempts";
import { INVITATION_LIFE_MS, inviteFirstAdmin } from "./invitations";

const password = "a long enough password";
const secretOf = ({ path }) => path.split("/").at(-1);
const cookieOf = ({ headers }) => ({ cookie: headers.getSetCookie()[0].split(";")[0] });
const joinAs = (url, name, invitation) =>
  new Api(url).request("POST", "/auth/join", {
    invitation: secretOf(invitation),
    name,
    email: `${name}@example.com`,
    password,
  });
const signIn = (url, email, guess = password) =>
  new Api(url).request("POST", "/auth/sign-in", { email, password: guess });

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("a link makes one sign-in, and disabling the person ends their sign-ins, tokens and streams", async () => {
    const { admin, url, entries } = await testServer({ dialect });
    const invitation = await admin.ok("POST", "/v1/invitations", { role: "oncall" });
    const racing = await Promise.all(["kim", "lee"].map((name) => joinAs(url, name, invitation)));
    expect(racing.map(({ status }) => status).sort()).toEqual([200, 404]);
    const name = racing[0].status === 200 ? "kim" : "lee";

    const browser = new Api(url);
    const signedIn = await signIn(url, ` ${name.toUpperCase()}@example.com`);
    expect(signedIn.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
    const cookie = cookieOf(signedIn);
    expect((await browser.request("POST", "/v1/tokens", { name, role: "admin" }, cookie)).status).toBe(403);
    const script = new Api(
      url,
      (await browser.request("POST", "/v1/tokens", { name, role: "operator" }, cookie)).body.token,
    );
    expect(await script.ok("GET", "/v1/me")).toMatchObject({ name, role: "operator" });
    const stream = await script.listen("/v1/events");

    await admin.ok("PATCH", `/v1/people/${name}`, { role: "viewer" });
    expect(await script.ok("GET", "/v1/me")).toMatchObject({ role: "viewer" });
    await admin.ok("PATCH", `/v1/people/${name}`, { disabled: true });
    expect((await signIn(url, `${name}@example.com`)).status).toBe(401);
    await expect.poll(() => stream.closed).toBe(true);
    await admin.ok("PATCH", `/v1/people/${name}`, { disabled: false });
    expect((await browser.request("GET", "/v1/me", undefined, cookie)).status).toBe(401);
    expect((await script.request("GET", "/v1/me")).status).toBe(401);

    const theirs = (await entries()).filter(({ leaf }) => leaf.actor === `person:${name}`).map(({ leaf }) => leaf.kind);
    expect(theirs).toEqual(["person.joined", "person.signed_in", "person.signed_in", "token.created"]);
  });

  test("an agent holds two keys at most, which expire, show their last use, and are revoked with their streams", async () => {
    const { admin, core, url, clock } = await testServer({ dialect });
    const { key, keyId } = await admin.ok("POST", "/v1/agents", { name: "ada" });
    const second = await admin.ok("POST", "/v1/agents/ada/keys", {
      expiresAt: new Date(Date.now() + 3_600_000).toISOString(),
    });
    expect((await admin.request("POST", "/v1/agents/ada/keys", {})).body.code).toBe("too_many_keys");
    const [old, fresh] = [new Api(url, key), new Api(url, second.key)];
    const [oldStream, freshStream] = [
      await old.listen("/v1/signal?instance=a"),
      await fresh.listen("/v1/signal?instance=b"),
    ];
    await expect
      .poll(async () => (await core.db.credential.findUnique({ where: { id: keyId } })).lastUsedAt)
      .toBeGreaterThan(0);

    await admin.ok("DELETE", `/v1/keys/${keyId}`);
    expect([(await old.request("GET", "/v1/me")).status, (await fresh.request("GET", "/v1/me")).status]).toEqual([
      401, 200,
    ]);
    await expect.poll(() => oldStream.closed).toBe(true);
    expect(freshStream.closed).toBe(false);

    clock.offsetMs = 3_600_001;
    expect((await fresh.request("GET", "/v1/me")).body.detail).toContain("expired");
    await expect.poll(() => freshStream.closed).toBe(true);
  });
});

test("links for the first admin die once there is one, and other links expire or are revoked", async () => {
  const { core, url, admin, clock } = await testServer();
  const [first, second] = [await inviteFirstAdmin(core), await inviteFirstAdmin(core)];
  expect((await joinAs(url, "kim", first)).status).toBe(200);
  expect((await joinAs(url, "lee", second)).status).toBe(404);
  expect(await inviteFirstAdmin(core)).toBeUndefined();

  const [revoked, old] = [
    await admin.ok("POST", "/v1/invitations", { role: "viewer" }),
    await admin.ok("POST", "/v1/invitations", { role: "viewer" }),
  ];
  await admin.ok("DELETE", `/v1/invitations/${revoked.id}`);
  expect((await joinAs(url, "lee", revoked)).status).toBe(404);
  expect((await joinAs(url, "kim", old)).status).toBe(409);
  clock.offsetMs = INVITATION_LIFE_MS + 1;
  expect((await joinAs(url, "lee", old)).status).toBe(404);
});

test("sign-in attempts are limited, signing out ends the sign-in, and another site cannot use the cookie", async () => {
  const { core, url } = await testServer();
  const cookie = cookieOf(await joinAs(url, "kim", await inviteFirstAdmin(core)));
  const guesses = await Promise.all(
    Array.from({ length: 8 }, () => signIn(url, "kim@example.com", "a wrong password")),
  );
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(MAX_ATTEMPTS.emailFromAddress);
  expect(await signIn(url, "kim@example.com")).toMatchObject({ status: 429, body: { code: "too_many_attempts" } });

  const browser = new Api(url);
  for (const from of [{ origin: "http://elsewhere.example" }, { origin: "null" }, { "sec-fetch-site": "same-site" }]) {
    expect((await browser.request("POST", "/v1/agents", { name: "ada" }, { ...cookie, ...from })).body.code).toBe(
      "cross_site_request",
    );
  }
  expect((await browser.request("POST", "/auth/sign-out", {}, { ...cookie, origin: url })).status).toBe(200);
  expect((await browser.request("GET", "/v1/me", undefined, cookie)).status).toBe(401);
});

test("an agent's key reaches only its own runs and reviews", async () => {
  const { admin, core } = await testServer();
  const [ada, bo] = [
    await admin.addAgent("ada", { tools: { pay: { approval: "person" } } }),
    await admin.addAgent("bo"),
  ];
  const { review } = await ada.decide("pay", { id: "d1" });
  expect((await bo.request("GET", `/v1/reviews/${review}`)).status).toBe(404);
  expect((await bo.request("POST", "/v1/runs/run/parent-token")).status).toBe(404);
  await bo.observe("Mine.", { id: "d1", agent: "ada" });
  expect((await core.db.run.findMany({ orderBy: { id: "asc" } })).map(({ agent, steps }) => [agent, steps])).toEqual([
    ["ada", 1],
    ["bo", 1],
  ]);
});

test("the command line prints only the token or the key, and a running server takes them at once", async () => {
  const { store, url } = await testServer();
  const token = await runCli(["token", "create", "kim", "--role", "admin"], store.env);
  expect(token).toMatchObject({ code: 0, stdout: expect.stringMatching(/^c6t_\w+\n$/), stderr: "" });
  const viaServer = await runCli(["agent", "create", "ada"], { CHECKSIX_URL: url, CHECKSIX_TOKEN: token.stdout });
  const viaStore = await runCli(["agent", "create", "bo"], store.env);
  expect(await new Api(url, viaServer.stdout.trim()).ok("GET", "/v1/me")).toMatchObject({ name: "ada" });
  expect(await new Api(url, viaStore.stdout.trim()).ok("GET", "/v1/me")).toMatchObject({ name: "bo" });
  expect(await runCli(["token", "create", "kimm", "--role", "admin"], store.env)).toMatchObject({
    code: 0,
    stderr: 'Nobody was called kimm, so that is a new admin with no sign-in. Did you mean "kim"?\n',
  });
  expect(await runCli(["token", "create", "kim", "--role", "king"], store.env)).toMatchObject({ code: 2, stdout: "" });
});
