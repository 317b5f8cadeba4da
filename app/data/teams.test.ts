// Walks every route and data source as limited people, and looks for what they must not see.
// A new route that is open to them fails here until the walk knows how to call it.
import { expect, test } from "vitest";
import { isProblem } from "@/lib/base/problem";
import { UNLIMITED } from "@/lib/features/fleet/people/reach";
import { ROUTES } from "@/lib/http/routes/index";
import { provideHost } from "@/lib/server/dashboard-process/host";
import { startReceiver } from "@/lib/testing/receiver";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import { twoTeams } from "@/lib/testing/two-teams";
import * as sources from "./sources";

/** What to put in a path after each of these segments, for one team. */
async function namesOf(core, team, child, halt) {
  const alert = await core.db.alert.findFirst({ where: { key: `halt:${halt.id}` } });
  return {
    agents: [team.name],
    tags: [team.scope.tag],
    runs: [team.run],
    instances: [team.instance],
    peers: [`${team.scope.tag}-rival`],
    people: [`${team.scope.tag}-person`],
    versions: [1],
    halts: [halt.id],
    alerts: [alert.id],
    drills: [team.schedule.drillId],
    "drill-schedules": [team.schedule.id],
    reviews: [team.held.review, team.ballot.review],
    contests: [team.contest.id],
    entries: [team.observed.seq, child.seq],
    observations: [team.observed.seq, child.seq],
    ...Object.fromEntries(Object.entries(team.ids).map(([kind, id]) => [`${kind}s`, [id]])),
  };
}

function pathsOf(path, names) {
  const [, before, segment, after] = /^(.*?\/([^/]+)\/)\{\w+\}(.*)$/.exec(path) ?? [];
  if (!before) return [path];
  if (!names[segment]) throw new Error(`Give the walk something to put after /${segment}/.`);
  return names[segment].flatMap((name) => pathsOf(before + name + after, names));
}

const queriesAbout = ({ name, run, observed, scope }) => [
  {},
  { agent: name },
  { tag: scope.tag },
  { name, run, id: run, text: run },
  { agent: name, peer: `${scope.tag}-sender`, after: 0 },
  { kind: "agent", agent: name },
  { kind: "tag", tag: scope.tag },
  { kind: "fleet" },
  { view: "closed" },
  { state: "halted" },
  { format: "csv" },
  { from: "2020-01-01T00:00:00Z" },
  { from: 1, to: observed.seq },
  { code: "I-1" },
];

/** Those that a schema takes, once each. */
function fitting(schema, queries) {
  const taken = queries.flatMap((query) => {
    const texts = Object.fromEntries(new URLSearchParams(query));
    const { success, data } = schema.safeParse(texts);
    const known = success && Object.fromEntries(Object.entries(texts).filter(([field]) => field in data));
    return success ? [[JSON.stringify(data), { known, data }]] : [];
  });
  return [...new Map(taken).values()];
}

/** An answer may repeat what it was asked. */
const without = (asked, text) =>
  (asked.match(/blue[\w-]*/g) ?? []).reduce(
    (rest, word) => rest.replaceAll(`"${word}"`, "").replaceAll(`\\"${word}\\"`, ""),
    text,
  );

const forPeople = ROUTES.filter(({ access }) => !["public", "agent"].includes(access));

async function fleetOfTwo(dialect) {
  const { admin, core, url } = await testServer({ dialect });
  const fleet = await twoTeams(admin, (await startReceiver()).url);
  await soon(() => core.rolledUpTo >= core.writer.size).toBe(true);
  provideHost({ db: core.db, coreUrl: url, publicUrl: undefined });
  const { red, blue, redChild, blueChild, halts, drill, redDrill } = fleet;
  const [ours, theirs] = [
    await namesOf(core, red, redChild, halts.ofRed),
    await namesOf(core, blue, blueChild, halts.ofBlueRun),
  ];
  const contests = (await core.db.contest.findMany({ where: { agent: red.name } })).map(({ id }) => id);
  const reviews = (await core.db.review.findMany({ where: { agent: red.name } })).map(({ id }) => id);
  const crossing = {
    ...ours,
    halts: [halts.acrossHandoff.id, halts.ofFleet.id],
    drills: [drill.id, redDrill.id],
    contests,
    reviews,
  };
  const everyId = [ours, theirs, crossing].flatMap((names) => Object.values(names).flat());
  const queries = [
    ...[red, blue].flatMap(queriesAbout),
    { agent: red.name, peer: "(another team)" },
    ...everyId.flatMap((id) => [{ id }, { ids: id }, { seq: id }, { id, after: 0 }]),
    { text: blue.observed.seq },
  ];

  /** Each answer to a read, as `{door, asked, status, text}`. */
  async function walk(api, person, everyName = [ours, theirs, crossing]) {
    const answers = [];
    for (const { name, method, path, query, limited } of forPeople) {
      if (method !== "GET" || name === "GET /v1/events") continue;
      const paths = limited ? everyName.flatMap((names) => pathsOf(path, names)) : [path];
      const searches = query ? fitting(query, [red, blue].flatMap(queriesAbout)) : [{ known: {} }];
      for (const asked of new Set(
        paths.flatMap((each) => searches.map(({ known }) => `${each}?${new URLSearchParams(known)}`)),
      )) {
        const response = await fetch(url + asked, { headers: { authorization: `Bearer ${api.secret}` } });
        answers.push({ door: name, asked, status: response.status, text: await response.text() });
      }
    }
    return [...answers, ...(await walkSources(person))];
  }

  async function walkSources(person) {
    const answers = [];
    for (const source of Object.values(sources)) {
      for (const { data } of fitting(source.params, queries)) {
        const answer = await source.read(data, person).then(
          (value) => ({ status: value === null ? 404 : 200, text: JSON.stringify(value) }),
          (error) => (isProblem(error) ? { status: error.status, text: error.message } : Promise.reject(error)),
        );
        answers.push({ door: source.name, asked: JSON.stringify(data), ...answer });
      }
    }
    return answers;
  }
  return { ...fleet, admin, core, ours, theirs, walk, walkSources };
}

const doorsWhere = (answers, test) => [...new Set(answers.filter(test).map(({ door }) => door))];
const finding = (pattern, answers) =>
  answers.flatMap(({ door, asked, text }) => {
    const found = new RegExp(`.{0,80}${pattern}.{0,40}`).exec(without(asked, text));
    return found ? `${door} ${asked}: ${found[0]}` : [];
  });

const reason = "A test";
const until = new Date(Date.now() + 86_400_000).toISOString();

/** Valid bodies, each aimed at the blue team or at the fleet. One that is not listed needs only a reason. */
const bodiesAgainst = ({ name: agent, run, scope, held, observed }) => {
  const scopes = [scope, { kind: "fleet" }, { kind: "agent", agent }, { kind: "run", agent, run }];
  return [
    ...scopes.flatMap((each) => [
      { scope: each, reason },
      { scope: each },
      { scope: each, firstAt: "2099-01-01T10:00", timeZone: "UTC" },
    ]),
    ...[[scope.tag], []].flatMap((tags) => [
      { tags },
      { name: "new", tags },
      { name: "new", role: "viewer", tags },
      { role: "viewer", tags },
    ]),
    ...[{ agent }, {}].flatMap((whose) => [
      { ...whose, check: "budget", reason },
      { ...whose, check: "pii", until },
      { ...whose, policy: {} },
      { policies: [{ ...whose, policy: {} }] },
    ]),
    ...[
      {},
      { reason },
      { note: reason },
      { reason, until: "2099-01-01T10:00" },
      { reason, finding: "benign", expiresAt: until },
    ],
    ...[{ decision: "reject" }, { label: "confirmed" }, { vote: "reject" }, { assignee: null }, { code: "EMERGENCY" }],
    ...[{ ids: [held.review], decision: "reject" }, { seq: observed.seq }, { results: [] }, { version: 1 }],
    { entries: [observed.seq] },
  ];
};
/** These change nothing, or only the caller's own account. */
const OF_NO_TEAM = /^\w+ (\/auth\/|\/v1\/(guard|ledger\/verification|policy\/check|me\b))/;

/** Downloads run on a thread of low priority, which a busy machine starves. */
const WALK_TIMEOUT_MS = 400_000;

const ofRed = { name: "lead", role: "admin", tags: ["red"], readsContent: true };

// The routes make the same queries as the sources, and are slower to walk.
test.runIf(DIALECTS.includes("postgresql"))("the filter holds on PostgreSQL too", async () => {
  const { walkSources } = await fleetOfTwo("postgresql");
  const seen = await walkSources({ ...ofRed, readsContent: false });
  expect(finding("(blue|CUSTOMER)", seen)).toEqual([]);
  expect(doorsWhere(seen, ({ text }) => text.includes("red-bot")).length).toBeGreaterThan(20);
});

test("nothing shows or changes what lies beyond a limited role", { timeout: WALK_TIMEOUT_MS }, async () => {
  const { admin, core, blue, ours, theirs, walk, walkSources } = await fleetOfTwo("sqlite");
  const lead = await admin.addPerson("lead", "admin", { tags: ["red"] });

  // First as the fleet's admin, which shows that there is something to find, and fills any cache.
  const whole = await walkSources({ name: "admin", role: "admin", ...UNLIMITED });
  expect(doorsWhere(whole, ({ asked, text }) => without(asked, text).includes("blue")).length).toBeGreaterThan(20);

  const seen = await walk(lead, ofRed);
  expect(finding("blue", seen)).toEqual([]);
  expect(seen.filter(({ status }) => status >= 500)).toEqual([]);
  const answered = doorsWhere(seen, ({ status }) => status === 200);
  const closed = forPeople.filter(({ limited }) => !limited).map(({ name }) => name);
  expect(doorsWhere(seen, ({ door }) => !answered.includes(door) && !closed.includes(door))).toEqual([
    "deliveries",
    "upstreams",
  ]);
  expect(doorsWhere(seen, ({ door, status }) => closed.includes(door) && status !== 403)).toEqual([]);
  const theirPaths = forPeople.flatMap(({ path, limited }) =>
    limited && /\/\{(?!version)/.test(path) ? pathsOf(path, theirs) : [],
  );
  expect(seen.filter(({ asked, status }) => theirPaths.includes(asked.split("?")[0]) && status !== 404)).toEqual([]);
  expect(doorsWhere(seen, ({ text }) => text.includes("CUSTOMER")).length).toBeGreaterThan(8);

  const stream = await lead.listen("/v1/events");
  await soon(() => Object.keys(stream.events[0]?.data ?? {})).toEqual(["seq", "rolledUpTo", "touches"]);
  stream.close();

  const withheld = { name: "pager", role: "oncall", tags: null, readsContent: false };
  const blind = await walk(await admin.addPerson("pager", "oncall", { readsContent: false }), withheld, [ours]);
  expect(finding("(CUSTOMER|blue words|evil-host)", blind)).toEqual([]);
  expect(blind.filter(({ status }) => status >= 500)).toEqual([]);
  expect(doorsWhere(blind, ({ status }) => status === 200).length).toBeGreaterThan(60);

  for (const { name, method, path, body: schema, limited } of forPeople) {
    if (method === "GET" || OF_NO_TEAM.test(name)) continue;
    const bodies = limited && schema ? bodiesAgainst(blue).filter((body) => schema.safeParse(body).success) : [{}];
    const statuses = new Set();
    for (const each of limited ? pathsOf(path, theirs) : [path])
      for (const body of bodies) statuses.add((await lead.request(method, each, body)).status);
    statuses.delete(400);
    expect([name, [...statuses].sort().join()]).toEqual([name, expect.stringMatching(/^(403|404|403,404)$/)]);
  }
  expect(await core.db.entry.findMany({ where: { actor: "person:lead" } })).toEqual([]);
});
