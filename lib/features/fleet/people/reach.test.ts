import { expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";

const statusOf = async (api, ...request) => (await api.request(...request)).status;
const tagsOf = async (api) => (await api.ok("GET", "/v1/me")).tags;

test("a token follows its holder, unless it asked for less or a team's admin made it", async () => {
  const { admin } = await testServer();
  const lead = await admin.addPerson("lead", "admin", { tags: ["red"] });
  const following = await admin.addPerson("bot", "viewer", { tags: ["red"] });
  const made = await lead.addPerson("bot", "viewer");
  await admin.ok("PATCH", "/v1/people/bot", { tags: ["red", "blue"] });
  const narrow = await admin.addPerson("bot", "viewer", { tags: ["blue"] });
  const all = () => Promise.all([following, made, narrow].map(tagsOf));
  expect(await all()).toEqual([["red", "blue"], ["red"], ["blue"]]);
  await admin.ok("PATCH", "/v1/people/bot", { tags: [] });
  expect(await all()).toEqual([undefined, ["red"], ["blue"]]);
  await admin.ok("PATCH", "/v1/people/bot", { tags: ["blue"], readsContent: false });
  expect(await all()).toEqual([["blue"], [], ["blue"]]);
  expect((await narrow.ok("GET", "/v1/me")).readsContent).toBe(false);
  const wider = await admin.request("POST", "/v1/tokens", { name: "bot", role: "viewer", tags: ["red"] });
  expect(wider.body.code).toBe("reach_too_wide");
  expect(await statusOf(admin, "PATCH", "/v1/people/bot", { role: "admin" })).toBe(400);
});

test("a team's admin widens nobody's reach, and touches nobody outside the team", async () => {
  const { admin, core, url } = await testServer();
  const lead = await admin.addPerson("lead", "admin", { tags: ["red"] });
  await admin.addPerson("both", "viewer", { tags: ["red", "blue"] });
  await lead.addPerson("member", "viewer", { tags: ["red"] });
  for (const tags of [undefined, [], null, ["blue"], ["red", "blue"]]) {
    expect(await statusOf(lead, "POST", "/v1/tokens", { name: "new", role: "viewer", tags })).toBe(403);
    expect(await statusOf(lead, "POST", "/v1/invitations", { role: "viewer", tags })).toBe(403);
    if (tags === undefined) continue;
    expect(await statusOf(lead, "POST", "/v1/tokens", { name: "lead", role: "admin", tags })).toBe(403);
    expect(await statusOf(lead, "PATCH", "/v1/people/member", { tags })).toBe(403);
  }
  expect(await statusOf(lead, "PATCH", "/v1/people/lead", { tags: [] })).toBe(409);
  for (const name of ["admin", "both"]) {
    expect(await statusOf(lead, "PATCH", `/v1/people/${name}`, { disabled: true })).toBe(404);
    expect(await statusOf(lead, "POST", "/v1/tokens", { name, role: "viewer", tags: ["red"] })).toBe(403);
  }
  const { id } = await admin.ok("POST", "/v1/invitations", { role: "viewer" });
  expect(await statusOf(lead, "DELETE", `/v1/invitations/${id}`)).toBe(404);
  expect(await tagsOf(await lead.addPerson("lead", "viewer"))).toEqual(["red"]);

  const { path } = await lead.ok("POST", "/v1/invitations", { role: "oncall", tags: ["red"], readsContent: false });
  const joining = { invitation: path.split("/").at(-1), name: "jo", email: "jo@example.com", password: "a".repeat(12) };
  const { headers } = await new Api(url).request("POST", "/auth/join", joining);
  const { body } = await new Api(url).request("GET", "/v1/me", undefined, { cookie: headers.getSetCookie()[0] });
  expect(body).toEqual({ kind: "person", name: "jo", role: "oncall", tags: ["red"], readsContent: false });
  expect(await statusOf(lead, "POST", "/v1/tokens", { name: "jo", role: "viewer" })).toBe(403);

  // As single sign-on leaves someone who is in no group any more.
  const leaver = await admin.ok("POST", "/v1/tokens", { name: "leaver", role: "oncall", tags: ["blue"] });
  await core.db.person.update({ where: { name: "leaver" }, data: { tags: "[]" } });
  expect(await statusOf(lead, "PATCH", "/v1/people/leaver", { tags: ["red"] })).toBe(404);
  expect(await statusOf(lead, "DELETE", `/v1/tokens/${leaver.id}`)).toBe(404);
  expect(await statusOf(lead, "POST", "/v1/tokens", { name: "leaver", role: "admin" })).toBe(403);
});

test("limiting an admin ends the wider tokens and links that could let them back in", async () => {
  const { admin } = await testServer();
  const lead = await admin.addPerson("lead", "admin");
  const [wide, own] = [await lead.addPerson("wide", "admin"), await lead.addPerson("own", "admin", { tags: ["red"] })];
  const { id } = await lead.ok("POST", "/v1/invitations", { role: "admin" });
  const { endedTokens } = await admin.ok("PATCH", "/v1/people/lead", { tags: ["red"] });
  expect(endedTokens.map(({ holder }) => holder)).toEqual(["wide"]);
  expect([await statusOf(wide, "GET", "/v1/me"), await tagsOf(own)]).toEqual([401, ["red"]]);
  expect(await statusOf(admin, "DELETE", `/v1/invitations/${id}`)).toBe(404);
  expect(await statusOf(lead, "GET", "/v1/upstreams")).toBe(403);
});
