import { describe, expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { DIALECTS, type TestServerOptions, testServer } from "@/lib/testing/server";
import { readPeople } from "./queries";

const works = async (...callers: Api[]) =>
  (await Promise.all(callers.map((caller) => caller.request("GET", "/v1/me")))).map(({ status }) => status === 200);

const join = (url: string, name: string, { path }) =>
  new Api(url).request("POST", "/auth/join", {
    invitation: path.split("/").at(-1),
    name,
    email: `${name}@example.com`,
    password: "a long enough password",
  });

async function setUp(options?: TestServerOptions) {
  const server = await testServer(options);
  const { admin } = server;
  const madeBy = async (name: string) => (await admin.ok("GET", `/v1/people/${name}/made-tokens`)).tokens;
  return {
    ...server,
    eve: await admin.addPerson("eve", "admin"),
    madeBy,
    fates: async (name: string) => (await madeBy(name)).map(({ holder, fate }) => `${holder} ${fate}`).sort(),
    idOf: async (holder: string) => (await madeBy("eve")).find((token) => token.holder === holder).id,
    disable: (name: string) => admin.ok("PATCH", `/v1/people/${name}`, { disabled: true }),
  };
}

describe.each(DIALECTS)("on %s", (dialect) => {
  test("an admin's tokens for other names end with them, unless taken over or held by someone who signs in", async () => {
    const { admin, eve, url, madeBy, fates, idOf, disable, entries } = await setUp({ dialect });
    await join(url, "kim", await admin.ok("POST", "/v1/invitations", { role: "oncall" }));
    const [script, pager, kim] = [
      await eve.addPerson("script", "admin"),
      await eve.addPerson("pager", "oncall"),
      await eve.addPerson("kim", "oncall"),
    ];
    const [unrelated, ada] = [await admin.addPerson("pager", "oncall"), await eve.addAgent("ada")];
    expect(await fates("eve")).toEqual(["kim holder_signs_in", "pager ends", "script ends"]);
    expect(JSON.stringify(await madeBy("eve"))).not.toContain("hash");
    await admin.ok("POST", `/v1/tokens/${await idOf("pager")}/takeover`);
    expect(await fates("eve")).toEqual(["kim holder_signs_in", "pager taken_over", "script ends"]);

    const [stream, id] = [await script.listen("/v1/events"), await idOf("script")];
    expect((await disable("eve")).endedTokens).toEqual([{ id, holder: "script", role: "admin" }]);
    expect(await works(eve, script)).toEqual([false, false]);
    expect(await works(pager, kim, unrelated, ada)).toEqual([true, true, true, true]);
    await expect.poll(() => stream.closed).toBe(true);
    expect(await entries("token.revoked")).toMatchObject([{ leaf: { facts: { id, endedWith: "eve" } } }]);
    expect(await entries("token.taken_over")).toMatchObject([{ leaf: { actor: "person:admin" } }]);
    expect((await admin.request("POST", `/v1/tokens/${id}/takeover`)).status).toBe(404);
  });
});

test("so does whatever was made with those tokens, also with one that has been revoked since", async () => {
  const { admin, eve, url, clock, idOf, disable } = await setUp();
  const first = await eve.addPerson("first", "admin");
  const [twin, second] = [await first.addPerson("first", "viewer"), await first.addPerson("second", "admin")];
  const [third, invitation] = [
    await second.addPerson("third", "oncall"),
    await second.ok("POST", "/v1/invitations", { role: "admin" }),
  ];
  expect((await second.request("POST", `/v1/tokens/${await idOf("third")}/takeover`)).status).toBe(403);
  await eve.ok("DELETE", `/v1/tokens/${await idOf("first")}`);
  clock.offsetMs += 1000;
  const later = await (await admin.addPerson("first", "admin")).addPerson("later", "viewer");
  await disable("eve");
  expect(await works(twin, second, third, later)).toEqual([false, false, false, true]);
  expect((await join(url, "eve2", invitation)).status).toBe(404);
});

test("a token that was taken over ends with whoever took it", async () => {
  const { admin, eve, url, idOf, disable } = await setUp();
  const pager = await eve.addPerson("pager", "oncall");
  const { headers } = await join(url, "lee", await admin.ok("POST", "/v1/invitations", { role: "admin" }));
  const cookie = headers.getSetCookie()[0].split(";")[0];
  await new Api(url).request("POST", `/v1/tokens/${await idOf("pager")}/takeover`, {}, { cookie });
  await disable("eve");
  expect(await works(pager)).toEqual([true]);
  await disable("lee");
  expect(await works(pager)).toEqual([false]);
});

test("an admin who is given a lower role keeps no admin's token that could undo it", async () => {
  const { admin, eve } = await setUp();
  const [script, pager] = [await eve.addPerson("script", "admin"), await eve.addPerson("pager", "oncall")];
  await admin.ok("PATCH", "/v1/people/eve", { role: "operator" });
  expect(await works(script, pager)).toEqual([false, true]);
});

test("a token that a disabled admin made for another name cannot enable them again", async () => {
  const { eve, disable } = await setUp();
  const script = await eve.addPerson("script", "admin");
  await disable("eve");
  expect((await script.request("PATCH", "/v1/people/eve", { disabled: false })).status).toBe(401);
});

test("tokens that 0.1.0 left working are shown, cannot enable their maker, and end when asked", async () => {
  const { eve, core, disable } = await setUp();
  const script = await eve.addPerson("script", "admin");
  await core.writer.write(({ db }) => db.person.update({ where: { name: "eve" }, data: { disabledAt: 1 } }));
  const leftBehind = async () => (await readPeople(core.db, core.now())).leftBehind;
  expect(await leftBehind()).toEqual([{ name: "eve", count: 1 }]);
  expect((await script.request("PATCH", "/v1/people/eve", { disabled: false })).status).toBe(403);
  await disable("eve");
  expect([await works(script), await leftBehind()]).toEqual([[false], []]);
});
