import fc from "fast-check";
import { expect, test } from "vitest";
import { policySchema } from "../policy/schema";
import { listsTool, toolPolicy } from "../policy/tools";
import { storedStep } from "../run/stored-step";
import { conflictsBetween, judgeTeamEdit, layeredPolicy } from "./layers";
import { originsOf } from "./origins";

const TEAM = { tags: ["a"], fromFleet: {} };
const underTags = (a, b, fleet = {}) =>
  layeredPolicy({
    fleet: { document: fleet },
    tags: [
      { tag: "a", document: a },
      { tag: "b", document: b },
    ],
  });
const underTeam = (fleet, document, team = TEAM) =>
  layeredPolicy({ fleet: { document: fleet }, tags: [{ tag: "a", document, team }] });
const loosened = (fleet, document, before?) =>
  judgeTeamEdit({ fleet: { document: fleet }, tags: [] }, before, document, ["a"]).loosened.map((path) =>
    path.join("."),
  );
const tripwire = (name) => ({ name, outcome: "deny", runs: 2, withinMs: 1000 });

test.each([
  [{ maxCycles: 500 }, { maxCycles: 300 }, { maxCycles: 300 }],
  [{ maxCycles: 500 }, {}, { maxCycles: 500 }],
  [
    { budget: { usd: 1, tokens: 9 } },
    { budget: { usd: 2, toolCalls: 3 } },
    { budget: { usd: 1, tokens: 9, toolCalls: 3 } },
  ],
  [{ checks: { pii: "flag", loop: "halt" } }, { checks: { pii: "deny" } }, { checks: { pii: "deny", loop: "halt" } }],
  [{ checks: { pii: "hold" } }, { checks: { pii: "deny" } }, { checks: { pii: "deny" } }],
  [{ teammates: ["a*", "x"] }, { teammates: ["ada", "y"] }, { teammates: ["ada"] }],
  [{ sources: { peers: ["a*"] } }, { sources: { peers: ["*z"] } }, { sources: { peers: ["a*z"] } }],
  [
    { exceptions: [{ check: "pii" }] },
    { exceptions: [{ check: "pii", tool: "t" }] },
    { exceptions: [{ check: "pii", tool: "t" }] },
  ],
  [{ tools: { a: {}, b: {} } }, { tools: { c: {} } }, { tools: {} }],
  [
    { tools: { "pay_*": { ratePerMinute: 2 }, read: {} } },
    { tools: { pay_in: { ratePerMinute: 5, approval: "person" }, "*_out": {} } },
    { tools: { pay_in: { ratePerMinute: 2, approval: "person" }, "pay_*_out": { ratePerMinute: 2 } } },
  ],
])("two tags, in either order: %j and %j", (a, b, expected) => {
  expect(conflictsBetween({ document: a }, { document: b })).toEqual([]);
  for (const { toolLists, ...policy } of [underTags(a, b), underTags(b, a)])
    expect(policy).toEqual({ mode: "enforce", maxCycles: 100, ...expected });
});

test.each([
  [{ mode: "watch" }, { mode: "enforce" }, "mode"],
  [{ storedContent: "none" }, { storedContent: "masked" }, "storedContent"],
  [{ identity: { name: "Ada" } }, { identity: { name: "Bo" } }, "identity.name"],
  [{ tools: { pay: { approval: "none" } } }, { tools: { "*": { approval: "person" } } }, "tools.pay.approval"],
  [{ tools: { "a*": { schema: {} } } }, { tools: { "*z": { schema: { type: "object" } } } }, "tools.a*z.schema"],
])("%j conflicts with %j", (a, b, path) => {
  expect(conflictsBetween({ document: a }, { document: b }).map((keys) => keys.join("."))).toEqual([path]);
  expect(conflictsBetween({ document: a }, { document: a })).toEqual([]);
});

test("layers apply in the order fleet, tags, agent, and each value names its layer", () => {
  const layers = {
    fleet: {
      document: {
        maxCycles: 9,
        budget: { usd: 1 },
        tools: { "*": { approval: "person" } },
        tripwires: [tripwire("f")],
      },
    },
    tags: [
      {
        tag: "a",
        document: { maxCycles: 20, ratePerMinute: 5, tools: { pay: {}, read: {} }, tripwires: [tripwire("a")] },
      },
      { tag: "b", document: { ratePerMinute: 7, tools: { "p*": { ratePerMinute: 1 } } } },
    ],
    agent: { document: { maxCycles: 30, tripwires: [tripwire("own")] } },
  };
  const origins = originsOf(layers, layeredPolicy(layers));
  expect(
    origins.map(({ path, value, from }) => [
      path,
      value.name ?? value,
      from.map(({ layer, tag }) => tag ?? layer).join(),
    ]),
  ).toEqual([
    ["mode", "enforce", "default"],
    ["maxCycles", 30, "agent"],
    ["budget.usd", 1, "fleet"],
    ["tripwires", "f", "fleet"],
    ["tripwires", "a", "a"],
    ["tripwires", "own", "agent"],
    ["ratePerMinute", 5, "a"],
    ["tools", ["pay"], "a,b"],
    ["tools.pay.approval", "person", "fleet"],
    ["tools.pay.ratePerMinute", 1, "b"],
  ]);
});

/** For each field: what the fleet sets, a looser value, and a stricter one. */
const FIELDS = {
  mode: ["enforce", "watch", "enforce"],
  maxCycles: [50, 51, 49],
  tools: [{ a: {}, b: {} }, { "*": {} }, { a: {} }],
  checks: [{ pii: "deny" }, { pii: "hold" }, { pii: "halt" }],
  budget: [{ usd: 5 }, { usd: 6 }, { usd: 4, tokens: 9 }],
  dailyBudget: [{ toolCalls: 5 }, { toolCalls: 6 }, { toolCalls: 0 }],
  prices: [{ "*": { input: 5, output: 5 } }, { gpt: { input: 0, output: 0 } }, {}],
  ratePerMinute: [5, 6, 4],
  permitTimeoutMs: [5000, 6000, 4000],
  storedContent: ["masked", "full", "masked"],
  sources: [{ channels: ["web*"] }, { channels: ["web1", "mail"] }, { channels: ["web1"], kinds: ["SELF"] }],
  orientation: [{ forbiddenIntents: ["a"] }, { forbiddenIntents: ["b"] }, { forbiddenIntents: ["b", "a"] }],
  loop: [{ haltAt: 6 }, { haltAt: 7 }, { haltAt: 5 }],
  failureStreak: [3, 4, 2],
  pii: [{ card: "deny" }, { card: "off" }, { card: "halt", email: "flag" }],
  patterns: [{ secret: ["a"] }, { secret: [] }, { injection: ["b"] }],
  leaseMs: [5000, 6000, 4000],
  holdTimeoutMs: [5000, 6000, 4000],
  holdAlertAfterMs: [5, 6, 4],
  flagLifetimeMs: [5000, 4000, 6000],
  sampleRate: [0.5, 0.4, 0.6],
  exceptions: [[{ check: "pii", tool: "a" }], [{ check: "pii" }], [{ check: "pii", tool: "a", code: "email" }]],
  maxPeerInfluence: [0.3, 0.4, 0.2],
  teammates: [["a*"], ["*"], ["ada"]],
  peerChannels: [{ mail: "world" }, { mail: "ada" }, {}],
  identity: [{ name: "Ada" }, { aliases: ["Eve"] }, { mission: "Help" }],
};
const ADDING_UP = { tripwires: tripwire("same"), rules: { name: "same", require: "false" } };

test("every field of a policy has its case here", () => {
  expect(Object.keys({ ...FIELDS, ...ADDING_UP }).sort()).toEqual(Object.keys(policySchema.shape).sort());
});

test.each(Object.entries(FIELDS))("a team can tighten %s, and not loosen it", (field, values) => {
  const [fleet, looser, stricter] = values.map((value) => ({ [field]: value }));
  expect(loosened(fleet, stricter)).toEqual([]);
  expect(underTeam(fleet, stricter)).toMatchObject(stricter);
  expect(loosened(fleet, looser)).toEqual([expect.stringMatching(`^${field}`)]);
  // As when the team saved it before the fleet became this strict.
  expect(loosened(fleet, { [field]: underTeam(fleet, looser)[field] })).toEqual([]);
});

test.each(Object.entries(ADDING_UP))("a team's %s never take the place of the fleet's", (field, item) => {
  const own = { ...item, action: "shadow" };
  expect(underTeam({ [field]: [item] }, { [field]: [own] })[field]).toEqual([item, own]);
  expect(underTeam({ [field]: [item] }, { [field]: [] })[field]).toEqual([item]);
});

test.each(Object.entries(ADDING_UP))(
  "a team can make the action of the admin's %s graver, and change no more",
  (field, item) => {
    const listing = (change) => ({ [field]: [{ ...item, ...change }] });
    const [shadow, usual, halt] = [listing({ action: "shadow" }), listing({}), listing({ action: "halt" })];
    const edit = (from, to) => loosened({}, to, { document: from });
    expect([edit(shadow, usual), edit(shadow, halt), edit(usual, halt)]).toEqual([[], [], []]);
    const narrowed = listing(field === "rules" ? { tools: ["pay"] } : { runs: 3 });
    expect([edit(usual, shadow), edit(shadow, narrowed)]).toEqual([[field], [field]]);
    expect(underTeam({}, halt, { ...TEAM, fromFleet: shadow })[field]).toEqual(halt[field]);
  },
);

test.each([
  ["approval", "person", "none"],
  ["approval", "person", { voters: ["b", "c"] }],
  ["approval", { voters: ["b", "c"] }, { voters: ["b"] }],
  ["schema", { required: ["usd"] }, {}],
  ["outputSchema", { required: ["ok"] }, {}],
  ["expectStatus", ["2xx"], [500]],
  ["ratePerMinute", 5, 6],
  ["collective", true, false],
  ["holdTimeoutMs", 5, 6],
  ["peer", "world", "ada"],
  ["resource", "id", "other"],
  ["readOnly", undefined, true],
  ["interruptible", undefined, false],
])("a team cannot change a tool's %s from %j to %j, by name or by glob", (field, set, looser) => {
  const fleet = { tools: { "pay_*": set === undefined ? {} : { [field]: set }, "*": {} } };
  for (const name of ["pay_out", "*", "*_out"]) {
    const own = { tools: { [name]: { [field]: looser } } };
    expect(loosened(fleet, own)).toContainEqual(expect.stringMatching(`^tools.*${field}$`));
    expect(toolPolicy(underTeam(fleet, own), "pay_out")[field] ?? set).toEqual(field === "expectStatus" ? [] : set);
    expect(toolPolicy(underTeam(fleet, { tools: { [name]: {} } }), "pay_out")[field]).toEqual(set);
  }
});

test.each([
  [{}, { mode: "watch" }],
  [{}, { maxCycles: 101 }],
  [{}, { checks: { injection: "shadow" } }],
  [{}, { checks: { budget: "deny" } }],
  [{}, { exceptions: [{ check: "secret" }] }],
  [{}, { storedContent: "none" }],
  [{}, { patterns: { pii: ["."] } }],
  [{ patterns: { secret: ["a"] } }, { patterns: { secret: ["a", "."] } }],
  [{ checks: { pii: "deny" } }, { pii: { email: "flag" } }],
  [{ holdTimeoutMs: 5 }, { tools: { pay: { holdTimeoutMs: 6 } } }],
  [{ tools: { purge: { collective: true } } }, { tools: { purge: { approval: { voters: ["b"] } } } }],
])("under %j, %j loosens too", (fleet, own) => {
  expect(loosened(fleet, own)).toHaveLength(1);
});

test("a team's patterns mask nothing that the fleet's rules and checks would read, unless the fleet granted them", () => {
  const [fleet, own] = [{ checks: { secret: "flag" } }, { patterns: { secret: ["\\d+"] } }];
  const stored = (policy) => storedStep({ stage: "decide", tool: "pay", args: { note: "usd 9000" } }, policy).args;
  expect(stored(underTeam(fleet, own))).toEqual({ note: "usd 9000" });
  expect(stored(underTeam(fleet, own, { ...TEAM, fromFleet: own }))).toEqual({ note: "usd ****" });
});

test("what the fleet's admin granted a team stays while the team edits around it, and cannot be stretched", () => {
  const before = { document: { maxCycles: 500, budget: { usd: 50, tokens: 7 } } };
  const fleet = { budget: { usd: 5 } };
  expect(loosened(fleet, { ...before.document, maxCycles: 501, mode: "watch" }, before)).toEqual(["maxCycles", "mode"]);
  const document = { maxCycles: 400, budget: { usd: 50, tokens: 7 } };
  const edit = judgeTeamEdit({ fleet: { document: fleet }, tags: [] }, before, document, ["a"]);
  expect(edit.loosened).toEqual([]);
  expect(underTeam(fleet, document, edit.team)).toEqual({ mode: "enforce", ...document });
  expect(loosened(fleet, before.document, { document, team: edit.team })).toEqual([]);
  expect(loosened(fleet, { maxCycles: 500 }, { document: { maxCycles: 500 }, team: TEAM })).toEqual(["maxCycles"]);
});

test("a team neither removes nor loosens what the fleet's admin put in its own policy", () => {
  const tools = { "pay_*": { approval: "person" }, search: {} };
  const set = { maxCycles: 10, budget: { usd: 1 }, tools, tripwires: [tripwire("fleet's")] };
  const tighter = { ...set, maxCycles: 5, ratePerMinute: 9, tools: { pay_out: { approval: "person" } } };
  const { team, ...edit } = judgeTeamEdit({ tags: [] }, { document: set }, tighter, ["a"]);
  expect([edit.loosened, underTeam({}, tighter, team).tripwires]).toEqual([[], set.tripwires]);
  for (const before of [{ document: set }, { document: tighter, team }]) {
    expect(loosened({}, set, before)).toEqual([]);
    expect(loosened({}, {}, before)).toEqual(["maxCycles", "budget.usd", "tools", "tripwires"]);
    expect(loosened({}, { ...set, maxCycles: 11 }, before)).toEqual(["maxCycles"]);
    expect(loosened({}, { ...set, tools: { pay_out: {} } }, before)).toEqual(["tools.pay_out.approval"]);
    expect(loosened({}, { ...set, tools: { ...tools, wipe: {} } }, before)).toEqual(["tools.wipe"]);
  }
  // Nor by way of one agent's policy.
  const [tags, lifted] = [[{ tag: "a", document: tighter, team }], { tools: { pay_out: { approval: "none" } } }];
  const ofAgent = judgeTeamEdit({ tags }, undefined, { ...lifted, maxCycles: 11 }, ["a"]);
  expect(ofAgent.loosened.map((path) => path.join("."))).toEqual(["maxCycles", "tools.pay_out.approval"]);
  expect(layeredPolicy({ tags, agent: { document: {}, team: TEAM } }).tripwires).toEqual(set.tripwires);
});

test("for one agent a team may relax what it set for its own tag, and not what another tag set", () => {
  const tags = [
    { tag: "a", document: { maxCycles: 10, ratePerMinute: 1 }, team: TEAM },
    { tag: "b", document: { ratePerMinute: 2 }, team: { tags: ["b"], fromFleet: {} } },
  ];
  const document = { maxCycles: 20, ratePerMinute: 3 };
  expect(judgeTeamEdit({ tags }, undefined, document, ["a"]).loosened).toEqual([["ratePerMinute"]]);
  expect(layeredPolicy({ tags, agent: { document, team: TEAM } })).toMatchObject({ maxCycles: 20, ratePerMinute: 2 });
});

test("whatever globs a team writes, each tool is allowed and demanded of as both lists say", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "b", "*"), minLength: 1, maxLength: 3 });
  const settings = fc.record(
    { approval: fc.constantFrom("person", "none"), ratePerMinute: fc.nat(3) },
    { requiredKeys: [] },
  );
  const document = fc.record({ tools: fc.dictionary(name, settings, { maxKeys: 4 }) });
  const tool = fc.string({ unit: fc.constantFrom("a", "b"), minLength: 1, maxLength: 4 });
  const holds = fc.property(document, document, tool, (fleet, own, called) => {
    const [policy, both] = [underTeam(fleet, own), [fleet, own].map((layer) => toolPolicy(layer, called) ?? {})];
    expect(listsTool(policy, called)).toBe(listsTool(fleet, called) && listsTool(own, called));
    const { approval, ratePerMinute = Infinity } = toolPolicy(policy, called);
    expect(approval === "person").toBe(both.some((each) => each.approval === "person"));
    expect(ratePerMinute).toBe(Math.min(...both.map((each) => each.ratePerMinute ?? Infinity)));
  });
  fc.assert(holds, { seed: 20, numRuns: 1000 });
});
