// Each starter, filled in, must be a valid rule that means what its title says.
import { expect, test } from "vitest";
import { testCase } from "@/lib/offline/test-policy";
import { validatePolicy } from "@/lib/rules/judging/validate-policy";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { completeExpression, completeTools } from "./completions";
import { DEFAULTS, ruleFrom, STARTERS } from "./starters";

const starter = (title) => STARTERS.find((each) => each.title === title);
const got = (id, output = {}, state = "ok") => ({ tool: "get", args: { id }, output, state });
const paid = (args, state = "ok") => ({ tool: "pay", args, state });
const order = { order: 7 };
const same = { earlier: "get", arg: "order", earlierArg: "id" };

test.each([
  ["Only after", same, [{ calls: [got(7)] }], [{}, { calls: [got(8)] }, { calls: [got(7, {}, "failed")] }]],
  ["Only after", { earlier: "get" }, [{ calls: [got(8)] }], [{ calls: [paid(order)] }]],
  [
    "Only once",
    same,
    [{}, { calls: [paid({ order: 8 }), paid(order, "failed")] }],
    [{ calls: [paid(order)] }, { calls: [paid(order, "open")] }],
  ],
  [
    "Only while",
    { ...same, field: "status", value: "it's open" },
    [{ calls: [got(7, { status: "shut" }), got(7, { status: "it's open" }), got(8, { status: "shut" })] }],
    [{}, { calls: [got(7, { status: "it's open" }), got(7, { status: "shut" })] }],
  ],
  [
    "Only while",
    { earlier: "get", field: '["x-flags"].paid', value: "true" },
    [{ calls: [got(7, { "x-flags": { paid: true } })] }],
    [{ calls: [got(7, { "x-flags": { paid: false } })] }],
  ],
  ["A limit", { arg: "usd", limit: "100" }, [{ args: { usd: 100 } }], [{ args: { usd: 100.01 } }, { args: {} }]],
  [
    "A limit",
    { arg: "lines[].usd", limit: "5" },
    [{ args: { lines: [{ usd: 5 }, { usd: 1 }] } }],
    [{ args: { lines: [{ usd: 5 }, { usd: 6 }] } }],
  ],
  [
    "A total",
    { arg: "usd", limit: "100" },
    [{ args: { usd: 100 } }, { args: { usd: 40.5 }, calls: [paid({ usd: 59.5 }), paid({ usd: 90 }, "failed")] }],
    [{ args: { usd: 41 }, calls: [paid({ usd: 30 }), paid({ usd: 30 }, "open")] }, { args: { usd: -1 } }],
  ],
  [
    "The user has agreed",
    { words: `${DEFAULTS.words}, sí, (y)` },
    [{ user: "Yes" }, { user: 'Thanks. "Go ahead", please' }, { user: "¡Sí!" }],
    [{}, { user: "Yesterday it broke" }, { user: "I never said yes" }, { user: "No, that is not ok." }],
  ],
  [
    "From an earlier result",
    { earlier: "get", arg: "ids[]", field: "items[].id" },
    [{ args: { ids: [1, 2] }, calls: [got(7, { items: [{ id: 1 }] }), got(8, { items: [{ id: 2 }] })] }],
    [{ args: { ids: [1, 3] }, calls: [got(7, { items: [{ id: 1 }, { id: 2 }] })] }],
  ],
  [
    "From an earlier result",
    { earlier: "get", arg: "card", field: "cards[]" },
    [{ args: { card: "card_123" }, calls: [got(7, { cards: { card_123: {} } })] }],
    [{ args: { card: "card_456" }, calls: [got(7, { cards: { card_123: {} } })] }],
  ],
])("%s, with %j", (title, blanks, keeping, breaking) => {
  const policy = { rules: [ruleFrom(starter(title), { ...DEFAULTS, tool: "pay", ...blanks })] };
  expect(validatePolicy(policy).faults).toBeUndefined();
  const given = { tool: "pay", args: order, calls: [], agent: { name: "ada", tags: [] } };
  const breaks = (each) => testCase(effectivePolicy(policy), { ...given, ...each }, 0).broken.length > 0;
  expect([keeping.filter(breaks), breaking.filter(breaks)]).toEqual([[], breaking]);
});

test("a starter waits for its blanks, and takes a name that is free", () => {
  expect(ruleFrom(starter("A limit"), { ...DEFAULTS, tool: "pay", arg: "usd" })).toBeUndefined();
  expect(ruleFrom(starter("Only once"), { ...DEFAULTS, tool: "pay*" }, ["pay-only-once"]).name).toBe("pay-only-once-2");
});

const field = (path, values = []) => ({ path, values, isNumber: false });
const seen = [
  { tool: "pay", args: [field("order"), field("usd")], output: [field("receipt")] },
  { tool: "get", args: [field("id")], output: [field("status", ['"open"', '"shut"']), field("items[].id")] },
];

test.each([
  ["ar", ["args"]],
  ["args.", ["order", "usd"]],
  ["size(args.u", ["usd"]],
  ["args.usd", []],
  ["args.usd <= ", []],
  ["calls.e", ["exists(c, "]],
  ["calls.exists(x, x.", ["tool", "args", "state", "output"]],
  ["calls.exists(c, c.tool == '", ["pay", "get"]],
  ["tool in ['pay', 'g", ["get"]],
  ["calls.exists(c, c.tool == 'get' && c.args.", ["id"]],
  ["calls.exists(c, c.tool == 'get' && c.output.", ["status", "items"]],
  ["calls.exists(c, c.tool == 'get' && c.output.status == 'o", ["open"]],
  ["calls.exists(c, c.state != 'f", ["failed"]],
])("after `%s` come %j", (before, options) => {
  expect(completeExpression(before, ["pay"], seen).options).toEqual(options);
});

test("the last of several tools is completed", () => {
  expect(completeTools("pay, G", seen)).toMatchObject({ typed: "G", options: ["get"] });
});
