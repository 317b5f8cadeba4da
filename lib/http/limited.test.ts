// What a team does see and do. app/data/teams.test.ts looks for what it must not.

import { expect, test } from "vitest";
import { dbSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { appendHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { verifyBundle } from "@/lib/features/records/evidence-bundle";
import { scanLedger } from "@/lib/features/records/search";
import { Api } from "@/lib/testing/api";
import { runCli } from "@/lib/testing/processes";
import { startReceiver } from "@/lib/testing/receiver";
import { testServer } from "@/lib/testing/server";
import { twoTeams } from "@/lib/testing/two-teams";

const statusOf = async (api, ...request) => (await api.request(...request)).status;
const reason = "A test";
const OTHER = "(another team)";

/** Evidence is read on a thread of low priority, which a busy machine starves. */
const SLOW = { timeout: 300_000 };

async function* linesOf(text) {
  yield* text.trimEnd().split("\n");
}

test("a team sees the fleet's halt with its own instances, and its own side of what crosses teams", SLOW, async () => {
  const { admin, core, url } = await testServer();
  const { red, redChild, drill, halts } = await twoTeams(admin, (await startReceiver()).url);
  const lead = await admin.addPerson("lead", "admin", { tags: ["red"] });

  const status = await lead.ok("GET", "/v1/status");
  const scopes = [{ kind: "fleet" }, red.scope, { kind: "agent", agent: OTHER }];
  expect(status.halts.map(({ scope }) => scope)).toEqual(scopes);
  expect((await lead.ok("GET", "/v1/halts?state=in-force")).rows.map(({ scope }) => scope)).toEqual(scopes);
  expect(status.inForce).toEqual({ real: 3, drills: 0 });
  for (const { id } of [halts.ofFleet, halts.acrossHandoff]) {
    const receipt = await lead.ok("GET", `/v1/halts/${id}`);
    expect(receipt).toMatchObject({ instances: [{ instance: "red-pod" }], counts: { total: 1 }, lateActCount: 0 });
    for (const agent of [undefined, red.name])
      expect(await statusOf(lead, "POST", `/v1/halts/${id}/release`, { reason, agent })).toBe(403);
  }
  expect(await lead.ok("GET", `/v1/drills/${drill.id}`)).toMatchObject({
    state: "failed",
    instances: null,
    tested: [{ instance: "red-pod" }],
  });
  const { alerts } = await lead.ok("GET", "/v1/alerts?kind=halt");
  expect(alerts.map(({ summary }) => summary)).toEqual([
    "admin halted the fleet: A test",
    "admin halted agents tagged red: A test",
    "This also concerns another team. Open it to see your part.",
  ]);
  const metrics = await lead.ok("GET", "/metrics");
  expect(metrics).toContain("checksix_instances 1\n");
  expect(metrics).not.toContain("ledger_entries");

  for (const agent of [undefined, red.name]) {
    const { body } = await lead.request("POST", `/v1/halts/${halts.ofRed.id}/release`, { reason, agent });
    expect(body).toMatchObject({ status: 403, detail: expect.stringContaining("whole fleet made this halt") });
  }
  await admin.release(halts.ofRed.id);
  await admin.release(halts.ofFleet.id);
  const { runs } = await lead.ok("GET", `/v1/runs?before=${redChild.seq + 1}`);
  expect(runs[0]).toMatchObject({ run: "red-run-child", state: "halted" });
  expect(runs[0].parent).toBeUndefined();
  const { influence, facts } = JSON.parse((await core.db.entry.findUnique({ where: { seq: redChild.seq } })).leaf);
  expect([influence, facts.peer]).toEqual([1, OTHER]);
  const { contests } = await lead.ok("GET", "/v1/contests");
  expect(contests.map(({ peer }) => peer)).toEqual([OTHER, "red-rival"]);
  expect(await statusOf(lead, "POST", "/v1/agents/red-bot/runs/red-run/erase", { reason })).toBe(403);
  expect(await statusOf(lead, "POST", "/v1/agents/red-bot/runs/red-run-voted/erase", { reason })).toBe(200);

  const authorization = `Bearer ${lead.secret}`;
  const evidence = await fetch(`${url}/v1/halts/${halts.ofFleet.id}/evidence`, { headers: { authorization } });
  const { entries } = await verifyBundle(linesOf(await evidence.text()), ({ leaf }) => leaf.kind);
  expect(entries).toEqual(expect.arrayContaining(["halt.started", "step", "halt.released"]));
  expect(await statusOf(lead, "GET", `/v1/ledger/entries/${contests[0].id}/evidence`)).toBe(403);

  // Even a token that is narrower than its holder has a calendar of its own.
  for (const reader of [lead, await admin.addPerson("admin", "viewer", { tags: ["red"] })]) {
    const path = (await reader.ok("GET", "/v1/drill-schedules")).calendarUrl.slice(url.length);
    const calendar = await new Api(url).ok("GET", path);
    expect([calendar.includes("red drill"), calendar.includes("blue")]).toEqual([true, false]);
    expect(await statusOf(new Api(url), "GET", `${path.split("?")[0]}?tags=["blue"]`)).toBe(401);
  }

  const emergency = (form) =>
    fetch(`${url}/emergency`, { method: "POST", body: new URLSearchParams({ token: lead.secret, reason, ...form }) });
  expect([(await emergency({})).status, (await emergency({ kind: "tag", name: "blue" })).status]).toEqual([403, 404]);
  const halted = await emergency({ kind: "tag", name: "red" });
  const again = await fetch(`${url}/emergency`, { headers: { cookie: halted.headers.getSetCookie()[0] } });
  for (const page of [await halted.text(), await again.text()]) {
    expect(page).toContain("lead halted agents tagged red");
    expect(page).not.toContain("blue");
  }
  await lead.release((await lead.ok("GET", "/v1/status")).halts[0].id);
});

test("without content, a person can stop things and reject a hold, but not approve one", async () => {
  const { admin } = await testServer();
  const agent = await admin.addAgent("bot", { tools: { refund: { approval: "person" } } }, ["red"]);
  await admin.addPerson("stranger", "operator", { tags: ["blue"] });
  const pager = await admin.addPerson("pager", "oncall", { tags: ["red"], readsContent: false });
  const path = `/v1/reviews/${(await agent.decide("refund", { args: { card: "CUSTOMER" } })).review}`;
  expect(await pager.ok("GET", path)).toMatchObject({ tool: "refund", approvable: false });
  expect(await statusOf(pager, "PUT", `${path}/assignee`, { assignee: "stranger" })).toBe(400);
  expect(await statusOf(pager, "POST", `${path}/decision`, { decision: "approve" })).toBe(403);
  expect(await pager.ok("POST", `${path}/decision`, { decision: "reject" })).toMatchObject({ state: "rejected" });
  const { id } = await pager.halt({ kind: "agent", agent: "bot" });
  expect((await agent.observe("Hello.")).outcome).toBe("halt");
  await pager.release(id);
});

test("a limited handle refuses a table with no rule, and any change", async () => {
  const { admin, core } = await testServer();
  await Promise.all([admin.addAgent("ours", undefined, ["a?'\"$1"]), admin.addAgent("theirs", undefined, ["a"])]);
  const db = await dbSeenBy(core.db, { tags: ["a?'\"$1"], readsContent: true });
  expect(await db.agent.findMany({ select: { name: true } })).toEqual([{ name: "ours" }]);
  expect([db.$sight.own, db.$unfiltered.$sight]).toEqual([["ours"], undefined]);
  await admin.ok("PUT", "/v1/agents/ours/tags", { tags: [] });
  expect((await dbSeenBy(core.db, db.$sight)).$sight.own).toEqual([]);
  const attempts = [
    db.session.findMany(),
    db.person.findMany({ include: { accounts: true } }),
    db.person.count({ where: { accounts: { some: {} } } }),
    db.agent.deleteMany(),
    db.agent.update({ where: { name: "ours" }, data: { tags: "[]" } }),
  ];
  for (const attempt of attempts) await expect(attempt).rejects.toMatchObject({ status: 403 });
});

test("a team's admin manages its agents and keys, but retags none out of a halt or a policy", async () => {
  const { admin } = await testServer();
  await admin.ok("PUT", "/v1/policy", { tools: { purge: { approval: { voters: ["judge"] } } } });
  await admin.ok("PUT", "/v1/tags/strict/policy", { maxCycles: 5 });
  await admin.ok("PUT", "/v1/tags/lax/policy", { mode: "watch" });
  const lead = await admin.addPerson("lead", "admin", { tags: ["red", "spare", "strict", "lax"] });
  await lead.addAgent("bot", undefined, ["red"]);
  await admin.addAgent("shared", undefined, ["red", "blue"]);
  const { id } = await lead.ok("POST", "/v1/agents/bot/keys");
  await lead.ok("DELETE", `/v1/keys/${id}`);
  expect(await statusOf(lead, "POST", "/v1/agents", { name: "judge", tags: ["red"] })).toBe(403);
  expect(await statusOf(lead, "POST", "/v1/tokens", { name: "judge", role: "operator", tags: ["red"] })).toBe(403);
  const { path } = await lead.ok("POST", "/v1/invitations", { role: "operator", tags: ["red"] });
  const joining = { invitation: path.split("/").at(-1), email: "jo@example.com", password: "a".repeat(12) };
  expect(await statusOf(lead, "POST", "/auth/join", { ...joining, name: "judge" })).toBe(403);

  const retag = (name, tags) => statusOf(lead, "PUT", `/v1/agents/${name}/tags`, { tags });
  for (const tags of [[], ["red", "blue"], ["red", "lax"]]) expect(await retag("bot", tags)).toBe(403);
  expect(await statusOf(lead, "POST", "/v1/agents", { name: "new", tags: ["red", "lax"] })).toBe(403);
  await lead.addAgent("trial", undefined, ["lax"]);
  expect(await retag("trial", ["lax", "red"])).toBe(403);
  expect([await retag("shared", ["red"]), await retag("shared", ["blue"])]).toEqual([403, 403]);
  expect(await retag("bot", ["red", "spare", "strict"])).toBe(200);
  expect(await retag("bot", ["red", "spare"])).toBe(403);
  const halt = await lead.halt({ kind: "tag", tag: "spare" });
  expect(await retag("bot", ["red", "strict"])).toBe(403);

  // The halt keeps an agent that the fleet's admin moves away, and the team cannot resume what is no longer its own.
  await admin.ok("PUT", "/v1/agents/bot/tags", { tags: ["blue"] });
  expect(await statusOf(lead, "POST", `/v1/halts/${halt.id}/release`, { reason })).toBe(403);
  expect((await lead.ok("GET", "/v1/agents")).agents.map(({ name }) => name)).toEqual(["shared", "trial"]);
});

test("a team's ledger holds all of its entries, across a long stretch of other teams' work", async () => {
  const { admin, core, store, url } = await testServer();
  const [ours, theirs] = [await admin.addAgent("ours", undefined, ["red"]), await admin.addAgent("theirs")];
  await ours.observe("Before.");
  await admin.halt({ kind: "run", agent: "ours", run: "run" });
  const stepsOf = (run) =>
    Array.from({ length: 100 }, (_, id) => ({ id: `${id}`, run, stage: "orient", content: `${id}` }));
  await Promise.all(
    Array.from({ length: 52 }, (_, run) => theirs.ok("POST", "/v1/steps", { steps: stepsOf(`${run}`) })),
  );
  await ours.observe("After.", { run: "later" });

  const made = await runCli(["token", "create", "kim", "--role", "viewer", "--tag", "red", "--no-content"], store.env);
  const me = await new Api(url, made.stdout.trim()).ok("GET", "/v1/me");
  expect(me).toMatchObject({ tags: ["red"], readsContent: false });
  const found = [];
  for await (const { rows } of scanLedger(await dbSeenBy(core.db, me), {})) found.push(...rows.map(({ seq }) => seq));
  const all = await core.db.entry.findMany({ where: { agent: "ours" }, orderBy: { seq: "desc" } });
  expect(found).toEqual(all.map(({ seq }) => seq));
});

test("the halt of a tag that two teams share names only the reader's agents", async () => {
  const { admin, core } = await testServer();
  for (const team of ["red", "blue"]) await admin.addAgent(`${team}-bot`, undefined, [team, "prod"]);
  // As it is recorded when agents were told before the store took it.
  const halt = { scope: { kind: "tag", tag: "prod" }, reason };
  const { id, seq } = await core.writer.write((tx) =>
    appendHalt(tx, "person:admin", halt, { taggedAgents: ["blue-bot", "red-bot"] }),
  );
  const pager = await admin.addPerson("pager", "oncall", { tags: ["red"] });
  const db = await dbSeenBy(core.db, { tags: ["red"], readsContent: true });
  expect(JSON.parse((await db.entry.findUnique({ where: { seq } })).leaf).facts.covered).toEqual([OTHER, "red-bot"]);
  for (const path of ["/v1/status", `/v1/halts/${id}`, "/v1/alerts"]) {
    const answer = JSON.stringify(await pager.ok("GET", path));
    expect([answer.includes("prod"), answer.includes("blue")]).toEqual([true, false]);
  }
  expect(await statusOf(pager, "POST", `/v1/halts/${id}/release`, { reason })).toBe(403);
});
